//! Seeded input, and checksums.

use std::hint::black_box;

pub struct Random(u64);

impl Random {
    /// The optimizer cannot see the seed.
    pub fn new() -> Self {
        Self(black_box(0x9e37_79b9_7f4a_7c15))
    }

    pub fn bits(&mut self) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        self.0
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() >> 16) as usize % limit
    }

    pub fn fraction(&mut self) -> f64 {
        self.below(1 << 30) as f64 / f64::from(1 << 30)
    }
}

/// Makes text in which a few words are common and most are rare.
pub struct Writer {
    pub random: Random,
    words: Vec<String>,
}

impl Writer {
    pub fn new() -> Self {
        const LETTERS: &[u8] = b"eeeeettttaaaooooiiinnnssshhrrddllcumwfgypbvk";
        let mut random = Random::new();
        let mut word = |_| {
            let letters = 0..2 + random.below(9);
            let letters = letters.map(|_| char::from(LETTERS[random.below(LETTERS.len())]));
            letters.collect()
        };
        let words = (0..20_000).map(&mut word).collect();
        Self { random, words }
    }

    pub fn words(&mut self, count: usize) -> String {
        let range = self.words.len() as f64;
        let ranks = (0..count).map(|_| range.powf(self.random.fraction()) as usize - 1);
        let words: Vec<&str> = ranks.map(|rank| &*self.words[rank]).collect();
        words.join(" ")
    }

    /// Joins what `piece` makes, up to about `bytes`.
    pub fn fill(bytes: usize, mut piece: impl FnMut(&mut Self) -> String) -> String {
        let (mut writer, mut text) = (Self::new(), String::new());
        while text.len() < black_box(bytes) {
            text += &piece(&mut writer);
        }
        text
    }
}

pub fn prose(bytes: usize) -> String {
    Writer::fill(bytes, |writer| writer.words(12) + ".\n")
}

pub fn mix(sum: u64, value: u64) -> u64 {
    (sum ^ value).wrapping_mul(0x100_0000_01b3)
}

/// Looks at a sample only, so that it adds nothing to a workload's time.
pub fn digest(bytes: &[u8]) -> u64 {
    let sample = bytes.iter().step_by(997).map(|&byte| byte.into());
    sample.fold(bytes.len() as u64, mix)
}
