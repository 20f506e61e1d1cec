//! Workloads in everyday safe Rust, on the standard library alone.

use crate::Workload;
use crate::input::{Random, Writer, mix, prose};
use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap, HashMap};
use std::hint::black_box;

/// Inserts, removes and scans ranges.
pub fn btree() -> Workload {
    Box::new(|| {
        let (mut random, mut map, mut sum) = (Random::new(), BTreeMap::new(), 0);
        for step in 0..black_box(200_000) {
            let key = random.below(50_000);
            match step % 4 {
                0 => sum = map.range(key..).take(8).map(|(_, &v)| v).fold(sum, mix),
                1 => sum = mix(sum, map.remove(&key).unwrap_or(0)),
                _ => *map.entry(key).or_default() += step,
            }
        }
        sum
    })
}

/// The edit distance of two texts, by indexing with bounds checks.
#[expect(clippy::needless_range_loop)]
pub fn distance() -> Workload {
    let text = prose(8_000).into_bytes();
    Box::new(move || {
        let (a, b) = text.split_at(text.len() / 2);
        let mut above: Vec<usize> = (0..=b.len()).collect();
        let mut row = above.clone();
        for i in 0..a.len() {
            row[0] = i + 1;
            for j in 0..b.len() {
                let changed = above[j] + usize::from(a[i] != b[j]);
                row[j + 1] = changed.min(above[j + 1] + 1).min(row[j] + 1);
            }
            std::mem::swap(&mut above, &mut row);
        }
        above[b.len()] as u64
    })
}

/// Three indexed loops over vectors of vectors.
pub fn matmul() -> Workload {
    let (mut random, n) = (Random::new(), black_box(320));
    let mut row = |_| (0..n).map(|_| random.fraction()).collect();
    let a: Vec<Vec<f64>> = (0..n).map(&mut row).collect();
    let b: Vec<Vec<f64>> = (0..n).map(&mut row).collect();
    Box::new(move || {
        let mut c = vec![vec![0.0; n]; n];
        for i in 0..n {
            for j in 0..n {
                c[i][j] = (0..n).map(|k| a[i][k] * b[k][j]).sum();
            }
        }
        c.iter().flatten().map(|x: &f64| x.to_bits()).fold(0, mix)
    })
}

/// Dijkstra's shortest paths, with a binary heap.
pub fn paths() -> Workload {
    let (mut random, nodes) = (Random::new(), black_box(20_000));
    let mut edge = |_| (random.below(nodes), 1 + random.below(1000) as u64);
    let edges = |_| (0..6).map(&mut edge).collect();
    let graph: Vec<Vec<(usize, u64)>> = (0..nodes).map(edges).collect();
    let from = move |start: usize| {
        let mut best = vec![u64::MAX; nodes];
        let mut frontier = BinaryHeap::from([Reverse((0, start))]);
        while let Some(Reverse((so_far, node))) = frontier.pop() {
            if so_far > best[node] {
                continue;
            }
            for &(next, length) in &graph[node] {
                if so_far + length < best[next] {
                    best[next] = so_far + length;
                    frontier.push(Reverse((best[next], next)));
                }
            }
        }
        best.into_iter().fold(0, mix)
    };
    Box::new(move || (0..8).map(&from).fold(0, mix))
}

type Vector = [f64; 3];

fn dot(a: Vector, b: Vector) -> f64 {
    a[0] * b[0] + a[1] * b[1] + a[2] * b[2]
}

fn along(from: Vector, direction: Vector, distance: f64) -> Vector {
    std::array::from_fn(|i| from[i] + direction[i] * distance)
}

fn unit(vector: Vector) -> Vector {
    along([0.0; 3], vector, dot(vector, vector).sqrt().recip())
}

trait Shape {
    /// The distance along a ray to the shape.
    fn hit(&self, from: Vector, direction: Vector) -> Option<f64>;
    fn normal(&self, at: Vector) -> Vector;
}

struct Sphere(Vector, f64);
struct Plane(Vector, f64);

impl Shape for Sphere {
    fn hit(&self, from: Vector, direction: Vector) -> Option<f64> {
        let offset = along(self.0, from, -1.0);
        let nearest = dot(offset, direction);
        let inside = self.1 * self.1 - dot(offset, offset) + nearest * nearest;
        (inside > 0.0).then(|| nearest - inside.sqrt())
    }

    fn normal(&self, at: Vector) -> Vector {
        unit(along(at, self.0, -1.0))
    }
}

impl Shape for Plane {
    fn hit(&self, from: Vector, direction: Vector) -> Option<f64> {
        let slope = dot(self.0, direction);
        (slope < 0.0).then(|| -(dot(self.0, from) + self.1) / slope)
    }

    fn normal(&self, _: Vector) -> Vector {
        self.0
    }
}

fn trace(scene: &[Box<dyn Shape>], from: Vector, direction: Vector, depth: u32) -> f64 {
    let hits = scene.iter().filter_map(|shape| {
        let distance = shape.hit(from, direction).filter(|&it| it > 1e-6)?;
        Some((distance, shape))
    });
    match hits.min_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((distance, shape)) if depth > 0 => {
            let at = along(from, direction, distance);
            let normal = shape.normal(at);
            let mirrored = along(direction, normal, -2.0 * dot(direction, normal));
            0.3 * normal[1].max(0.0) + 0.7 * trace(scene, at, mirrored, depth - 1)
        }
        _ => direction[1].abs(),
    }
}

/// A ray tracer that reaches its shapes through a trait object.
pub fn rays() -> Workload {
    let mut random = Random::new();
    let mut scene: Vec<Box<dyn Shape>> = vec![Box::new(Plane([0.0, 1.0, 0.0], 3.0))];
    for _ in 0..24 {
        let centre = [0.0, 0.0, 10.0].map(|middle| middle + random.fraction() * 8.0 - 4.0);
        scene.push(Box::new(Sphere(centre, 0.3 + random.fraction())));
    }
    Box::new(move || {
        let side = black_box(160);
        let slope = |step| f64::from(step) / f64::from(side) - 0.5;
        let ray = |pixel| unit([slope(pixel % side), slope(pixel / side), 1.0]);
        let pixels = (0..side * side).map(|pixel| trace(&scene, [0.0; 3], ray(pixel), 4));
        pixels.map(f64::to_bits).fold(0, mix)
    })
}

/// An unstable sort of numbers, and a stable one of strings.
pub fn sort() -> Workload {
    let mut writer = Writer::new();
    let numbers: Vec<u64> = (0..1_000_000).map(|_| writer.random.bits()).collect();
    let names: Vec<String> = (0..60_000).map(|_| writer.words(2)).collect();
    Box::new(move || {
        let (mut numbers, mut names) = (numbers.clone(), Vec::from_iter(&names));
        numbers.sort_unstable();
        names.sort();
        mix(numbers[numbers.len() / 3], names[777].len() as u64)
    })
}

/// Counts words in a hash map, and formats the commonest.
pub fn words() -> Workload {
    let text = prose(3 << 20);
    Box::new(move || {
        let mut counts = HashMap::<String, u64>::new();
        for word in text.split(|c: char| !c.is_alphabetic()) {
            *counts.entry(word.to_uppercase()).or_default() += 1;
        }
        let mut ranked = Vec::from_iter(counts);
        ranked.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let line = |(word, count): (String, u64)| format!("{count:8} {word}\n");
        crate::input::digest(String::from_iter(ranked.into_iter().map(line)).as_bytes())
    })
}
