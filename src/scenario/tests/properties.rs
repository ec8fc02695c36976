use super::*;
use proptest::{
    collection::vec,
    prelude::*,
    sample::select,
    test_runner::{Config, RngSeed},
};

/// Text made of `|`-separated pieces, with now and then any character at all.
fn soup(pieces: &'static str, most: usize) -> impl Strategy<Value = String> {
    let piece = select(pieces.split('|').collect::<Vec<_>>()).prop_map(str::to_owned);
    let piece = prop_oneof![30 => piece, 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..most).prop_map(|pieces| pieces.concat())
}

const STEP_PIECES: &str = "write |reset |read x = |expect |work |sleep |wait |spawn |lock |if |else |repeat |\
    while |crash | every | timeout |{|}|(|)|[|]|;|\n|,|#|\"|'|\\| = | += | == | < | + |-|*|/|%| and |not |\
    n|x|done|mode|rows|now|0|1|.5|1e9|9223372036854775807|ms|µs|h| |uniform(|pick(|min(|count(|floor(|chance(";

const KEY_PIECES: &str = "runner.|tests.|resources.|params.|groups.|claims.|hooks.|variants.|tests|t|t.|n|n.|\
    steps|initial|order|only|copies|failed|\"|'|\\|.|::| |é";

const VALUE_PIECES: &str = "[|]|{|}|,|=|\"|'|'''|\\|\n|t|n|steps|1|-|1ms|true|1/2|%|..|*|join| |é";

/// An expression that is well formed, though perhaps not well typed.
fn expression() -> impl Strategy<Value = String> {
    let leaves =
        ["0", "3", "-2", "0.5", "5%", "1ms", "2000000h", "9223372036854775807", "n", "now", "done"];
    select(leaves.to_vec()).prop_map(str::to_owned).prop_recursive(4, 16, 2, |inner| {
        let forms = [
            "(A + B)",
            "(A - B)",
            "(A * B)",
            "(A / B)",
            "(A % B)",
            "(A < B)",
            "(A or B)",
            "-A",
            "min(A, B)",
            "floor(A)",
            "rows[A]",
            "uniform(A, B)",
            "pareto(A, B)",
            "normal(A, B)",
            "chance(A)",
        ];
        (select(forms.to_vec()), inner.clone(), inner)
            .prop_map(|(form, a, b)| form.replace('A', &a).replace('B', &b))
    })
}

/// What the interpreter assumes of the operands of every operator.
fn is_well_typed(expr: &Expr) -> bool {
    use Type::*;
    let operands: Vec<_> = expr.operands().iter().map(|operand| operand.ty).collect();
    match (&expr.kind, &operands[..], expr.ty) {
        (ExprKind::Binary(operator, _), &[left, right], result) => match operator {
            Binary::Whole(Arithmetic::Multiply) => {
                right == Integer && left == result && left != Number
            }
            Binary::Whole(_) => {
                matches!(left, Integer | Duration) && left == right && left == result
            }
            Binary::Real(_) | Binary::Divide => [left, right, result] == [Number; 3],
            Binary::CompareWhole(_) => left == right && left != Number && result == Bool,
            Binary::CompareReal(_) => [left, right, result] == [Number, Number, Bool],
            Binary::Scale | Binary::Shrink => [left, right, result] == [Duration, Number, Duration],
        },
        (ExprKind::Draw(Distribution::Uniform | Distribution::Normal, _), both, result) => {
            both == [result; 2]
        }
        (ExprKind::Resource(_), key, _) => key.iter().all(|&ty| ty == Integer),
        _ => true,
    }
}

fn assert_explained(result: Result<Scenario, Error>) {
    if let Err(error) = result {
        assert!(error.to_string().starts_with("error: ") && !error.message().is_empty());
    }
}

proptest! {
    #![proptest_config(Config {
        cases: 3000,
        rng_seed: RngSeed::Fixed(2),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_steps_load_or_are_explained(steps in soup(STEP_PIECES, 12)) {
        assert_explained(with_steps(&steps).parse());
    }

    #[test]
    fn accepted_expressions_are_well_typed(text in expression()) {
        if let Ok(scenario) = with_steps(&format!("read x = {text}")).parse::<Scenario>() {
            for value in scenario.tests[0].script.steps[0].action.behaviour().expressions() {
                value.walk(&mut |part| assert!(is_well_typed(part), "{part:?}"));
            }
        }
    }

    #[test]
    fn any_assignments_apply_or_are_explained(
        assignments in vec((soup(KEY_PIECES, 4), soup(VALUE_PIECES, 6)), 1..3),
    ) {
        let mut document = Document::parse("file", &with_steps("join")).unwrap();
        for (key, value) in assignments {
            let applied = document.set(&format!("{key}={value}"));
            assert_explained(applied.and_then(|()| document.check()));
        }
    }

    #[test]
    fn a_duration_reads_back_as_it_was_written(nanos in 0..Nanos::MAX, shift in 0..63, round in 0..12_u32) {
        let nanos = (nanos >> shift) / 10_i64.pow(round) * 10_i64.pow(round);
        prop_assert_eq!(parse_duration(&format_duration(nanos)).unwrap(), nanos);
    }
}
