//! Workloads in which a crate from crates.io does the work.

use crate::Workload;
use crate::input::{Writer, digest, mix, prose};
use blake2::Digest;
use num_bigint::BigUint;
use std::hint::black_box;

/// A factorial in decimal, and a modular power.
pub fn bigint() -> Workload {
    Box::new(|| {
        let factorial: BigUint = (1..black_box(20_000u32)).map(BigUint::from).product();
        let modulus = (BigUint::from(1u8) << black_box(2203u32)) - 1u8;
        let power = BigUint::from(3u8).modpow(&(&modulus - 2u8), &modulus);
        mix(digest(factorial.to_string().as_bytes()), power.count_ones())
    })
}

pub fn blake2() -> Workload {
    let text = prose(1 << 20);
    Box::new(move || {
        let mut hasher = blake2::Blake2b512::new();
        (0..16).for_each(|_| hasher.update(&text));
        hasher.finalize().into_iter().map(u64::from).fold(0, mix)
    })
}

/// Reads records, parses their numbers, and writes some fields out again.
pub fn csv() -> Workload {
    let text = Writer::fill(4 << 20, |w| {
        let (id, price) = (w.random.below(1 << 20), w.random.fraction() * 1000.0);
        let (name, note) = (w.words(2), w.words(5));
        format!("{id},{name},{price:.2},\"{note}, etc\"\n")
    });
    Box::new(move || {
        let mut reader = csv::Reader::from_reader(text.as_bytes());
        let mut writer = csv::Writer::from_writer(Vec::new());
        let (mut record, mut total) = (csv::StringRecord::new(), 0.0);
        while reader.read_record(&mut record).unwrap() {
            total += record[2].parse::<f64>().unwrap();
            writer.write_record([&record[3], &record[0]]).unwrap();
        }
        mix(digest(&writer.into_inner().unwrap()), total.to_bits())
    })
}

pub fn deflate() -> Workload {
    let text = prose(600 << 10);
    Box::new(move || {
        let packed = miniz_oxide::deflate::compress_to_vec_zlib(text.as_bytes(), 6);
        let unpacked = miniz_oxide::inflate::decompress_to_vec_zlib(&packed).unwrap();
        mix(digest(&packed), digest(&unpacked))
    })
}

/// Parses to a tree of values, and prints that.
pub fn json() -> Workload {
    let items = Writer::fill(3 << 20, |w| {
        let item = serde_json::json!({
            "id": w.random.below(1 << 30), "name": w.words(2), "text": w.words(12),
            "place": {"x": w.random.fraction(), "y": w.random.fraction()},
            "tags": [w.words(1), w.words(1), w.words(1)], "open": w.random.below(2) == 0,
        });
        format!("{item},\n")
    });
    let text = format!("[{items} null]");
    Box::new(move || {
        let value: serde_json::Value = serde_json::from_str(&text).unwrap();
        digest(&serde_json::to_vec_pretty(&value).unwrap())
    })
}

pub fn lz4() -> Workload {
    let text = prose(6 << 20);
    Box::new(move || {
        let packed = lz4_flex::block::compress(text.as_bytes());
        let unpacked = lz4_flex::block::decompress(&packed, text.len()).unwrap();
        mix(digest(&packed), digest(&unpacked))
    })
}

pub fn markdown() -> Workload {
    let text = Writer::fill(3 << 20, |w| {
        let [a, b, c, d, e, f] = [3, 14, 2, 1, 11, 6].map(|count| w.words(count));
        format!("## {a}\n\n{b} *{c}* and `{d}`,\n{e} [{c}]({d}.md).\n\n- {f}\n- **{a}**\n\n")
    });
    Box::new(move || {
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, pulldown_cmark::Parser::new(&text));
        digest(html.as_bytes())
    })
}

/// Compiles patterns, and finds their matches: a literal, alternatives, classes and captures.
pub fn regex() -> Workload {
    let text = prose(1 << 20);
    Box::new(move || {
        let patterns = [
            "tease",
            "(?i)note|stone|heart|dream|winter",
            r"\b[a-z]+ing\b",
            r"[aeiou]{3,}\w*\.",
            r"(?m)^(\w+) (\w+) .* (\w+)\.$",
        ];
        let matches = |pattern| {
            let mut builder = regex::bytes::RegexBuilder::new(pattern);
            let regex = builder.unicode(false).build().unwrap();
            let groups = regex.captures_iter(text.as_bytes());
            let starts = groups.map(|group| group.get(group.len() - 1).unwrap().start() as u64);
            starts.fold(0, mix)
        };
        patterns.map(matches).into_iter().fold(0, mix)
    })
}

pub fn xml() -> Workload {
    use quick_xml::events::Event;
    let items = Writer::fill(10 << 20, |w| {
        let (id, [kind, name, text]) = (w.random.below(1 << 20), [1, 2, 9].map(|n| w.words(n)));
        format!("<item id=\"{id}\" kind=\"{kind}\">\n <name>{name}</name><p>{text}</p>\n</item>\n")
    });
    let text = format!("<items>{items}</items>");
    Box::new(move || {
        let (mut reader, mut sum) = (quick_xml::Reader::from_str(&text), 0);
        loop {
            match reader.read_event().unwrap() {
                Event::Start(tag) => {
                    let lengths = tag.attributes().map(|it| it.unwrap().value.len() as u64);
                    sum = lengths.fold(sum, mix);
                }
                Event::Text(text) => sum = mix(sum, text.len() as u64),
                Event::Eof => return sum,
                _ => {}
            }
        }
    })
}
