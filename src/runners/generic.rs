//! No real tool: a fair shuffle, and a time limit that guards against hangs.

use super::Tool;
use crate::scenario::{DEFAULT_TIMEOUT, Runner};

pub(super) const TOOL: Tool = Tool {
    defaults: |base| Runner { timeout: Some(DEFAULT_TIMEOUT), ..base },
    splits_units: true,
    repeats_passes: true,
    detects_races: true,
    ..Tool::PLAIN
};
