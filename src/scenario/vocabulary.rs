//! The words of the language, for an editor to colour and complete.

use super::{
    Builtin, Distribution, STEPS,
    script::{FUNCTIONS, KEYWORDS},
};
use strum::VariantNames;

/// The words that go on with a step. They are not reserved.
const CLAUSES: &[&str] =
    &["after", "any", "else", "every", "for", "from", "in", "order", "shared", "timeout", "to"];

/// Every word that has a meaning in steps. [`schema`](super::schema) has the keys around them.
#[derive(Clone, Debug, serde::Serialize)]
pub struct Vocabulary {
    /// The words that begin a step.
    pub steps: Vec<&'static str>,
    /// The words within a step or an expression, such as `timeout` and `not`.
    pub keywords: Vec<&'static str>,
    /// Functions and draws.
    pub functions: Vec<&'static str>,
    /// The names that the simulator provides.
    pub builtins: Vec<&'static str>,
}

impl Vocabulary {
    /// All of them.
    pub fn all() -> Self {
        Self {
            steps: STEPS.to_vec(),
            keywords: [&KEYWORDS[..], CLAUSES].concat(),
            functions: [&FUNCTIONS[..], Distribution::VARIANTS].concat(),
            builtins: Builtin::VARIANTS.to_vec(),
        }
    }
}
