//! The steps and sections of a scenario whose focus is messages.

use super::Writer;

impl Writer {
    /// Further resources, `[code]` and `[background]`.
    pub(super) fn product(&mut self) -> String {
        let mut text = String::new();
        for (name, scope) in [("q", "process"), ("r", "test"), ("s", "machine")] {
            let keys = self.pick(
                "[]|[], capacity = 0|[], capacity = 1|[1], capacity = 2|[0, 1]|\
                 [], of = 'integer', atomic = true, capacity = 'unlimited'",
            );
            text += &format!("{name} = {{ scope = '{scope}', initial = {keys} }}\n");
        }
        self.in_code = true;
        let (plain, taking) = (self.block(1), self.block(1));
        self.in_code = false;
        text += &format!(
            "[code]\nnames = 'spawn v {{ }}; spawn w {{ }}'\nplain.steps = '{plain}'\n\
             taking = {{ takes = ['k'], steps = 'write a = k; {taking} call plain' }}\n[background]\n"
        );
        if self.below(4) == 0 {
            text += self.pick(
                "near = 'repeat 9 { sleep 2ms; write a = 1 - a; notify a }'\n|\
                 near = 'while true { receive x from q; lock a shared { work 1ms } }'\n|\
                 near = 'spawn w { send 1 to r; sleep 3ms; expect a == 0 }; join w; send 2 to q'\n",
            );
        }
        if self.below(4) == 0 {
            text += self.pick(
                "far = { scope = 'machine', steps = 'repeat 9 { work pick(1ms, 3ms); send b to s }' }\n|\
                 far = { scope = 'machine', steps = 'while true { wait for b; lock b { sleep 1ms } }' }\n",
            );
        }
        text
    }

    pub(super) fn message_step(&mut self, depth: u32) -> String {
        let (queue, place) = (self.pick("q|q|q|r|r|s"), self.pick("a|a|b|rows[a]"));
        let (item, time) =
            (self.pick("0|1|a|pick(0, 1)"), self.pick("0s|1ms|1ms|2ms|pick(1ms, 3ms)"));
        let limit = self.pick("|timeout 0s|timeout 1ms|timeout 4ms|timeout 4ms \"late\"");
        let (name, shared) = (self.pick("v|w"), self.pick("|shared|shared"));
        let kinds = "send|send|send|receive|receive|compare|watch|reset|notify|notify|listen|\
                     join|cancel|return|call|advance|advance|sleep|work|set";
        let with_blocks = "|spawn|spawn|spawn|spawn|spawn|spawn|select|select|lock|lock|lock|loop";
        let kinds = [kinds, if depth > 0 { with_blocks } else { "" }].concat();
        let (kind, in_code, may_advance) = (self.pick(&kinds), self.in_code, self.may_advance);
        let mut block = || self.block(depth - 1);
        match kind {
            "send" => format!("send {item} to {queue} {limit}"),
            "receive" => format!("receive x from {queue} {limit}; write a = x; expect x != 1"),
            "compare" => format!("expect {queue} != {}", self.pick("[1]|[1, 0] in any order|s")),
            "watch" => {
                format!("wait len({queue}) > 0 {} timeout 9ms \"empty\"", self.pick("|every 1ms"))
            }
            "reset" => format!("reset {queue}"),
            "notify" => format!("notify {place}"),
            "listen" => format!("wait for {place} {limit}"),
            "join" | "cancel" => format!("{kind} {name}"),
            "return" => "if a == 1 { return }".into(),
            "call" if !in_code => self.pick("call plain|call taking(a + 1)").into(),
            "advance" if may_advance => format!("advance {time}"),
            "work" | "advance" => format!("work {time}"),
            "sleep" => format!("sleep {time}"),
            "set" | "call" => format!("write {place} = {item}"),
            "spawn" => format!("spawn {name} {{ {} }}", block()),
            "lock" => format!("lock {place} {shared} {{ work {time}; {} }}", block()),
            "loop" => format!("repeat 3 {{ {} lock c {{ if a == 1 {{ break }} }} }}", block()),
            "select" => {
                let (first, second, last) = (block(), block(), block());
                let other = self.pick("receive from q|receive from r|send a to q|send 1 to s");
                let after = self.pick("|after 0s|after 1ms|after 3ms");
                let last =
                    if after.is_empty() { String::new() } else { format!("{after} {{ {last} }}") };
                format!(
                    "select {{ receive x from {queue} {{ {first} }} {other} {{ {second} }} {last} }}"
                )
            }
            kind => unreachable!("{kind}"),
        }
    }
}
