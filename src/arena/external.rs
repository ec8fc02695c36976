//! An algorithm in another program, spoken to in [the protocol](crate::arena::protocol).

use super::{
    Error,
    protocol::{self, Message, ProtocolError, shortened},
};
use crate::{
    detect::{Answer, DetectTask, Detector, FindTask, Finder, Finding, Oracle, Test},
    os::child::{self, Child, ChildError},
};
use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    process::{ChildStdin, ChildStdout, Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread,
    time::{Duration, Instant},
};

/// The longest line: room for a million names.
const MAX_LINE: u64 = 16 << 20;
/// A program that has written this much beyond the line that was due is not listening.
const MAX_AHEAD: usize = 16 << 10;
/// How many lines of the exchange an error quotes.
const QUOTED: usize = 6;
/// How long a program has to exit once its input or its output has ended.
const GRACE: Duration = Duration::from_secs(2);
/// How often a wait looks for an interrupt.
const POLL: Duration = Duration::from_millis(100);

/// A program, as a [`Finder`] and a [`Detector`]. It starts with its first task.
///
/// After a fault it answers every task with "could not tell"; [`check`](Self::check) reports it.
pub struct External {
    command: String,
    timeout: Duration,
    session: Option<Result<Session, Fault>>,
    /// The last lines, each with its speaker.
    exchange: VecDeque<(&'static str, String)>,
}

struct Session {
    child: Child,
    to_program: Sender<String>,
    from_program: Receiver<Result<Vec<u8>, Fault>>,
}

/// What a program did wrong.
#[derive(Debug, thiserror::Error)]
enum Fault {
    #[error("is not a command: it is empty, or a quote is not closed")]
    Words,
    #[error("could not be started: {0}")]
    Start(ChildError),
    #[error("broke the protocol: {0}")]
    Protocol(ProtocolError),
    #[error("{} before it had answered", .0.map_or("closed its output".into(), |status| format!("ended ({status})")))]
    Ended(Option<std::process::ExitStatus>),
    #[error("sent no complete line for {0:?}; does it flush its output after each line?")]
    Silent(Duration),
    #[error("flooded its output with `{0}`: it must send one line of at most {max} MiB, and then read the reply", max = MAX_LINE >> 20)]
    Flood(String),
    #[error("was interrupted")]
    Interrupted,
}

impl External {
    /// `command` is split into words with no shell. The program may be silent for `timeout`.
    pub fn new(command: &str, timeout: Duration) -> Self {
        Self { command: command.into(), timeout, session: None, exchange: VecDeque::new() }
    }

    /// Reports the program's fault, if it has had one, with the last lines of the exchange.
    pub fn check(&self) -> Result<(), Error> {
        let fault = match &self.session {
            None | Some(Ok(_)) => return Ok(()),
            Some(Err(Fault::Interrupted)) => return Err(Error::External("interrupted".into())),
            Some(Err(fault)) => plain(&format!("`{}` {fault}", self.command)),
        };
        let exchange =
            self.exchange.iter().map(|(speaker, line)| format!("\n  {speaker:<8} {}", plain(line)));
        Err(Error::External(fault + &exchange.collect::<String>()))
    }

    /// Sets a task and serves its probes. There is no answer after a fault or a stop.
    fn solve(&mut self, task: String, tests: usize, oracle: &mut dyn Oracle) -> Option<Message> {
        let mut line = task;
        loop {
            let session = self.session.get_or_insert_with(|| Session::start(&self.command));
            let reply = session.as_ref().ok()?.ask(&line, self.timeout);
            self.note("lab", &line);
            let message = reply.and_then(|reply| {
                self.note("program", &String::from_utf8_lossy(reply.trim_ascii_end()));
                Message::parse(&reply, tests).map_err(Fault::Protocol)
            });
            match message.map_err(|fault| self.fail(fault)).ok()? {
                Message::Run(order) => line = protocol::reply(&oracle.run(&order).ok()?),
                answer => return Some(answer),
            }
        }
    }

    fn note(&mut self, speaker: &'static str, line: &str) {
        if self.exchange.len() == QUOTED {
            self.exchange.pop_front();
        }
        self.exchange.push_back((speaker, shortened(line)));
    }

    /// Ends the session, which kills the program.
    fn fail(&mut self, fault: Fault) {
        self.session = Some(Err(match (fault, self.session.take()) {
            _ if child::interrupted() => Fault::Interrupted,
            (Fault::Ended(_), Some(Ok(session))) => Fault::Ended(session.child.wait(GRACE).ok()),
            (fault, _) => fault,
        }));
    }
}

impl Drop for External {
    fn drop(&mut self) {
        if let Some(Ok(Session { child, to_program, .. })) = self.session.take() {
            drop(to_program);
            // It has answered everything, so how it ends no longer matters.
            _ = child.wait(GRACE);
        }
    }
}

impl Session {
    fn start(command: &str) -> Result<Self, Fault> {
        let words = shlex::split(command).ok_or(Fault::Words)?;
        let (program, arguments) = words.split_first().ok_or(Fault::Words)?;
        let mut command = Command::new(program);
        command.args(arguments).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = Child::spawn(&mut command).map_err(Fault::Start)?;
        let (mut stdin, stdout) =
            child.stdin.take().zip(child.stdout.take()).expect("both are piped");
        let ((to_program, lines), (replies, from_program)) = (mpsc::channel(), mpsc::channel());
        // Either pipe can block for ever, so they get a thread that nothing waits for.
        thread::spawn(move || {
            let mut stdout = BufReader::with_capacity(4 * MAX_AHEAD, stdout);
            lines
                .into_iter()
                .try_for_each(|line| replies.send(converse(&mut stdin, &mut stdout, line)).ok())
        });
        Ok(Self { child, to_program, from_program })
    }

    fn ask(&self, line: &str, timeout: Duration) -> Result<Vec<u8>, Fault> {
        let start = Instant::now();
        self.to_program.send(line.into()).map_err(|_| Fault::Ended(None))?;
        loop {
            match self.from_program.recv_timeout(POLL.min(timeout)) {
                Ok(reply) => return reply,
                Err(RecvTimeoutError::Disconnected) => return Err(Fault::Ended(None)),
                Err(_) if child::interrupted() => return Err(Fault::Interrupted),
                Err(_) if start.elapsed() >= timeout => return Err(Fault::Silent(timeout)),
                Err(_) => {}
            }
        }
    }
}

/// Writes a line and reads one.
fn converse(
    stdin: &mut ChildStdin,
    stdout: &mut BufReader<ChildStdout>,
    line: String,
) -> Result<Vec<u8>, Fault> {
    // If the program has gone, its last words and its status say more than the broken pipe does.
    let _: io::Result<()> = stdin.write_all((line + "\n").as_bytes());
    let mut reply = Vec::new();
    match stdout.by_ref().take(MAX_LINE).read_until(b'\n', &mut reply) {
        Ok(0) | Err(_) => Err(Fault::Ended(None)),
        Ok(length) if length as u64 == MAX_LINE || stdout.buffer().len() > MAX_AHEAD => {
            Err(Fault::Flood(shortened(&String::from_utf8_lossy(reply.trim_ascii_end()))))
        }
        Ok(_) => Ok(reply),
    }
}

/// A program's text, made unable to steer a terminal.
fn plain(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}

impl Finder for External {
    fn name(&self) -> String {
        self.command.clone()
    }

    /// The protocol does not tell polluters from setters; tests from after the victim count as setters.
    fn find(&mut self, task: &FindTask, oracle: &mut dyn Oracle) -> Finding {
        let tests = task.order.len() + 1 + task.after.len();
        Finding::from(match self.solve(protocol::find_task(task, oracle.known()), tests, oracle) {
            None | Some(Message::Answer(None) | Message::Run(_)) => Answer::Undecided,
            Some(Message::AddUp(tests)) => Answer::AddUp(tests),
            Some(Message::Answer(Some(tests))) if tests.is_empty() => Answer::Nobody,
            Some(Message::Answer(Some(tests)))
                if tests.iter().all(|test| task.after.contains(test)) =>
            {
                Answer::Setters(tests)
            }
            Some(Message::Answer(Some(tests))) => Answer::Polluters(tests),
        })
    }
}

impl Detector for External {
    fn name(&self) -> String {
        self.command.clone()
    }

    fn detect(&mut self, task: &DetectTask, oracle: &mut dyn Oracle) -> Vec<Test> {
        match self.solve(protocol::detect_task(task, oracle.known()), task.order.len(), oracle) {
            Some(Message::Answer(Some(tests))) => tests,
            _ => Vec::new(),
        }
    }
}
