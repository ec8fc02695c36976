//! Child processes that never outlive their use.
//!
//! Each child leads a process group, so that its descendants die with it: on drop, at a timeout,
//! and on Ctrl-C, SIGTERM, SIGHUP and the like. From the first [`Child::spawn`] on, such a signal does not end
//! this process. It makes every wait and spawn return [`ChildError::Interrupted`], so that the
//! caller can report what it knows. A second signal exits at once.

use super::orphans;
use std::{
    io,
    process::{self, ChildStdin, ChildStdout, Command, ExitStatus},
    sync::{
        Mutex, MutexGuard, Once, PoisonError,
        mpsc::{self, Receiver},
    },
    thread,
    time::Duration,
};

/// The exit status by which shells report Ctrl-C.
pub const INTERRUPTED_STATUS: u8 = 130;

/// Why a child gave no exit status.
#[derive(Debug, thiserror::Error)]
pub enum ChildError {
    /// It could not be started or waited for.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It was still running at its deadline, and was killed.
    #[error("it timed out")]
    TimedOut,
    /// This process was asked to stop.
    #[error("interrupted")]
    Interrupted,
}

/// A running program, which is killed with its descendants when this is dropped.
#[derive(Debug)]
pub struct Child {
    /// Its input, if piped.
    pub stdin: Option<ChildStdin>,
    /// Its output, if piped.
    pub stdout: Option<ChildStdout>,

    id: u32,
    exit: Receiver<io::Result<ExitStatus>>,
}

impl Child {
    /// Starts `command`. Give it a pipe, a file or nothing as input: it cannot read the terminal.
    pub fn spawn(command: &mut Command) -> Result<Self, ChildError> {
        catch_interrupts();
        #[cfg(unix)]
        std::os::unix::process::CommandExt::process_group(command, 0);
        // Held across the spawn, so that no signal falls between starting a child and noting it.
        let mut family = family();
        if family.interrupted {
            return Err(ChildError::Interrupted);
        }
        let mut child = command.spawn()?;
        let id = child.id();
        family.children.push(id);
        family.awaited.push(id);
        let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
        let (sender, exit) = mpsc::channel();
        thread::spawn(move || {
            let status = child.wait();
            // Descendants would keep its pipes open.
            end(id);
            self::family().awaited.retain(|&it| it != id);
            sender.send(status)
        });
        Ok(Self { stdin, stdout, id, exit })
    }

    /// Closes its input and waits up to `timeout` for it to exit.
    pub fn wait(mut self, timeout: Duration) -> Result<ExitStatus, ChildError> {
        self.stdin = None;
        self.poll(timeout)?.ok_or(ChildError::TimedOut)
    }

    /// Waits up to `timeout` for it to exit, and leaves it running if it does not.
    pub fn poll(&mut self, timeout: Duration) -> Result<Option<ExitStatus>, ChildError> {
        match self.exit.recv_timeout(timeout) {
            _ if interrupted() => Err(ChildError::Interrupted),
            Ok(status) => Ok(Some(status?)),
            Err(_) => Ok(None),
        }
    }
}

/// A process group that a child has started. It is killed as a child's own is.
#[derive(Debug)]
pub(crate) struct Group(u32);

impl Group {
    pub fn adopt(leader: u32) -> Self {
        let mut family = family();
        if family.interrupted {
            kill_group(leader);
        } else {
            family.children.push(leader);
        }
        Self(leader)
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        end(self.0);
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        end(self.id);
        // Returns once the child is reaped, or at once if `wait` saw that.
        let _ = self.exit.recv();
    }
}

/// Whether this process has been asked to stop.
pub fn interrupted() -> bool {
    family().interrupted
}

/// For a caller that has stopped its work, and goes on to write what it knows to files.
pub fn clear_interrupt() {
    family().interrupted = false;
}

pub(super) struct Family {
    /// The leaders of the process groups that have yet to be killed.
    children: Vec<u32>,
    /// The children for which a thread waits.
    pub awaited: Vec<u32>,
    /// Once this process takes in orphans: the children that it had before.
    pub inherited: Option<Vec<u32>>,
    interrupted: bool,
}

pub(super) fn family() -> MutexGuard<'static, Family> {
    static FAMILY: Mutex<Family> = Mutex::new(Family {
        children: Vec::new(),
        awaited: Vec::new(),
        inherited: None,
        interrupted: false,
    });
    FAMILY.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Makes the first signal set [`interrupted`], and not end this process.
pub(crate) fn catch_interrupts() {
    static ONCE: Once = Once::new();
    ONCE.call_once(|| {
        on_signal(|| {
            let mut family = family();
            family.children.drain(..).for_each(kill_group);
            if std::mem::replace(&mut family.interrupted, true) {
                orphans::kill_all_but(&family, &[]);
                process::exit(INTERRUPTED_STATUS.into());
            }
        });
    });
}

#[cfg(unix)]
fn on_signal(handle: fn()) {
    use signal_hook::{consts::*, iterator::Signals};
    #[allow(unused_mut)]
    let mut caught = vec![SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU];
    // These would end it too. A program that only embeds the library may have a use for them.
    #[cfg(target_os = "linux")]
    if family().inherited.is_some() {
        use nix::libc::{SIGPWR, SIGRTMAX, SIGRTMIN};
        caught.extend([SIGABRT, SIGVTALRM, SIGPROF, SIGIO, SIGPWR]);
        caught.extend(SIGRTMIN()..=SIGRTMAX());
        // This one only tells that a child has ended.
        caught.push(SIGCHLD);
    }
    if let Ok(mut signals) = Signals::new(caught) {
        let react = move |signal| if signal == SIGCHLD { orphans::clear_ended() } else { handle() };
        thread::spawn(move || signals.forever().for_each(react));
    }
}

#[cfg(not(unix))]
fn on_signal(handle: fn()) {
    // This fails only if the embedding program has a handler of its own, which then stays.
    let _ = ctrlc::set_handler(handle);
}

/// Kills a child's group once only, since its number may be reused afterwards.
fn end(id: u32) {
    family().children.extract_if(.., |child| *child == id).for_each(kill_group);
}

#[cfg(unix)]
fn kill_group(id: u32) {
    use nix::{sys::signal, unistd::Pid};
    // An error means that the group is already empty.
    let _ = signal::killpg(Pid::from_raw(id.cast_signed()), signal::SIGKILL);
}

#[cfg(not(unix))]
fn kill_group(id: u32) {
    let _ = Command::new("taskkill").args(["/F", "/T", "/PID", &id.to_string()]).output();
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;
    use std::{io::Read, process::Stdio};

    /// The pipe reaches its end only when every process that holds it is dead.
    fn shell(script: &str) -> (Child, ChildStdout) {
        let mut command = Command::new("sh");
        command.args(["-c", script]).stdin(Stdio::null()).stdout(Stdio::piped());
        let mut child = Child::spawn(&mut command).unwrap();
        let stdout = child.stdout.take().unwrap();
        (child, stdout)
    }

    const LINGERS: &str = "(sleep 20; echo survived) &";

    #[test]
    fn descendants_die_when_the_child_exits() {
        let (child, stdout) = shell(&format!("{LINGERS} exit 3"));
        assert_eq!(child.wait(Duration::from_secs(60)).unwrap().code(), Some(3));
        assert_eq!(io::read_to_string(stdout).unwrap(), "");
    }

    #[test]
    fn descendants_die_at_a_timeout() {
        let (child, mut stdout) = shell(&format!("{LINGERS} echo; wait"));
        stdout.read_exact(&mut [0]).unwrap();
        assert!(matches!(child.wait(Duration::from_millis(1)), Err(ChildError::TimedOut)));
        assert_eq!(io::read_to_string(stdout).unwrap(), "");
    }
}
