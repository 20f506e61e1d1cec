//! Serves the program, its build script and a procedural macro.

/// ```
/// unsafe extern "C" {
///     safe fn nudge_work() -> u64;
/// }
/// let before = nudge_work();
/// (0..1000).for_each(|step| _ = std::hint::black_box(step));
/// assert!(nudge_work() > before + 1000);
/// assert!(cfg!(from_config) && spin::sum(4) == 6);
/// ```
#[inline(never)]
pub fn sum(count: u64) -> u64 {
    (0..count).map(std::hint::black_box).sum()
}
