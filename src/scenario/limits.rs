//! The stated limits. Past one, a command refuses; it is never a test's outcome.

use super::{Nanos, SECOND};

/// Bytes in a scenario file.
pub const FILE_BYTES: u64 = 32 << 20;
/// Keys, values, signs, comments and line ends in its TOML. Reading one takes up to 300 bytes.
pub const TOML_TOKENS: usize = 5_000_000;
/// Tests, resources, live tasks, keyed cells, items in a queue and `count`, each.
pub const ITEMS: u32 = 1_000_000;
/// Depth of blocks or of expressions.
pub const NESTING: u32 = 128;
/// Depth of groups.
pub const GROUP_DEPTH: u32 = 32;
/// Steps in one attempt at a test.
pub const ATTEMPT_STEPS: u32 = 10_000_000;
/// Steps in one run.
pub const RUN_STEPS: u64 = 100_000_000;
/// Bytes for each [kind of thing](crate::sim::Kept) that a run keeps.
pub const RUN_BYTES: usize = 256 << 20;
/// Processes, threads and cores, each.
pub const WIDTH: u32 = 4096;
/// Retries of a test.
pub const RETRIES: u32 = 1000;
/// Variants in a file.
pub const VARIANTS: u32 = 1000;
/// Points in a sweep.
pub const SWEEP_POINTS: u32 = 10_000;
/// Points times tests in a sweep.
pub const SWEEP_RATES: usize = 1_000_000;
/// Simulated time in one run: 100 years.
pub const TIME: Nanos = 36_525 * 86_400 * SECOND;
/// Runs in one batch.
pub const RUNS: u64 = 10_000_000_000;
/// Terms in one param, with the params that it uses written out.
pub const PARAM_TERMS: usize = 10_000;
/// Steps and operands in a scenario, with params and calls written out. Each takes up to 300 bytes.
pub const TERMS: usize = 4_000_000;
/// Bytes of `[code]` that all calls add to a scenario.
pub const CALLED_BYTES: usize = 16 << 20;
/// Bytes in the full names of all tests, copies and groups.
pub const NAME_BYTES: usize = 256 << 20;
/// Characters in one claim.
pub const CLAIM_LENGTH: usize = 10_000;
