//! Advice for what people write because another language has it.

const COMMENT: &str = "a comment starts with `#`";
const SEND: &str = "add to a queue with `send 3 to inbox`";
const RECEIVE: &str = "take from a queue with `receive x from inbox`";
const TIMER: &str = "a timer is a task that sleeps: `spawn timer { sleep 300ms; … }`";
const ADVANCE: &str = "move a fake clock with `advance 300ms`, in a test with `timers = \"fake\"`";

/// The step that has the job of `word`.
pub fn step_for(word: &str) -> Option<&'static str> {
    Some(match word {
        "assert" | "require" | "check" => "expect",
        "set" => "write",
        "let" | "var" | "const" => "read",
        "go" | "async" => "spawn",
        "poll" => "wait",
        "panic" | "throw" | "raise" => "crash",
        "for" | "loop" => "repeat",
        "run" | "invoke" => "call",
        _ => return None,
    })
}

/// Advice for a word that was used as a step, a function or a method.
pub fn for_word(word: &str) -> Option<String> {
    let advice = match &*word.to_ascii_lowercase().replace('_', "") {
        "await" | "then" => {
            "wait for a task with `join writer`, or for a condition with `wait ready`"
        }
        "push" | "append" | "put" | "enqueue" | "offer" | "add" | "send" => SEND,
        "pop" | "popleft" | "shift" | "get" | "take" | "dequeue" | "recv" | "receive" => RECEIVE,
        "length" | "size" | "len" | "qsize" => "count a queue's items with `len(inbox)`",
        "sort" | "sorted" => "ignore order with `inbox == [1, 2] in any order`",
        "clear" => "empty a queue or a keyed resource with `reset inbox`",
        "chan" | "channel" | "make" | "queue" => {
            "a channel is a resource: `inbox = { initial = [], capacity = 0 }` under `[resources]`"
        }
        "close" => "a queue is never closed; send a last item that says so",
        "settimeout" | "setinterval" | "afterfunc" => TIMER,
        "cleartimeout" | "clearinterval" => "stop a timer's task with `cancel timer`",
        "sleep" => "let time pass with `sleep 5ms`",
        "tick" | "advancetimersbytime" | "advancetimersbytimeasync" | "usefaketimers" => ADVANCE,
        "emit" | "signal" | "broadcast" | "notifyall" => "give a signal with `notify loaded`",
        "on" | "once" | "addeventlistener" => "listen for a signal with `wait for loaded`",
        "rlock" | "readlock" => "readers take `lock table shared { … }`",
        "lock" | "unlock" | "mutex" | "synchronized" => "`lock table { … }` holds it for the block",
        "func" | "function" | "def" | "fn" => "name steps under `[code]`, and run them with `call`",
        "continue" => "put the rest of the loop's steps in an `if`",
        "case" => "a case of a `select` is written `receive x from inbox { … }`",
        "default" => "`after 0s { … }` in a `select` runs if no case is ready",
        "after" => "`after` is the last case of a `select`; elsewhere, use `sleep`",
        _ => return None,
    };
    Some(advice.to_owned())
}

/// Advice for the symbol at `at` in `text`.
pub fn for_symbol(text: &str, at: usize) -> Option<String> {
    let (before, rest) = text.split_at(at);
    if let Some(method) = rest.strip_prefix('.') {
        return for_word(method.split(|c: char| !c.is_alphanumeric() && c != '_').next()?);
    }
    let is_second_half = before.ends_with('/') && rest.starts_with(['/', '*']);
    if rest.starts_with("//") || rest.starts_with("/*") || is_second_half {
        Some(COMMENT.to_owned())
    } else if rest.starts_with("<-") {
        Some(format!("{SEND}; {RECEIVE}"))
    } else if rest.starts_with(":=") {
        Some("set a local with `read x = …`".to_owned())
    } else {
        None
    }
}
