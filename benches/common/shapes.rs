//! Large timed suites, in which every test takes a time of its own.

/// The shapes, each with its runner keys.
pub const SHAPES: [(&str, &str); 7] = [
    ("victims", ""),
    ("polluters", ""),
    ("healthy", "threads = 8"),
    ("sleeps", "threads = 8"),
    ("shared", "threads = 8"),
    ("locked", "threads = 8"),
    ("cores", "threads = 8\ncores = 4\ntimeout = '200ms'"),
];

/// A suite of one of the [`SHAPES`], with 20 tests to a file. Test `i` is `f{i / 20}::t{i}`.
pub fn shape(name: &str, tests: usize) -> String {
    let (_, runner) = SHAPES.iter().find(|shape| shape.0 == name).expect("a known shape");
    let tests = (0..tests).map(|index| {
        let work = format!("work lognormal({}us, 0.5)", 500 + index * 30_593 % 49_501);
        let value = index + 1;
        let uses_db = format!("write db = {value}; {work}; expect db == {value}");
        let steps = match name {
            "victims" if index == 0 => "write db = 1".into(),
            "victims" if index % 10 == 1 => format!("{work}; expect db == 0"),
            "polluters" if index % 2 == 1 => format!("{work}; write db = {value}"),
            "polluters" => format!("{work}; expect db == 0"),
            "sleeps" if index % 10 == 0 => {
                format!("spawn {{ {work}; write done = true }}; sleep 100ms; expect done")
            }
            "shared" => uses_db,
            "locked" => format!("lock db {{ {uses_db} }}"),
            _ => work,
        };
        format!("'f{}::t{index}' = '{steps}'\n", index / 20)
    });
    let resources = "db = 0\ndone = { initial = false, scope = 'test' }";
    let tests: String = tests.collect();
    format!("[runner]\norder = 'shuffle'\n{runner}\n[resources]\n{resources}\n[tests]\n{tests}")
}
