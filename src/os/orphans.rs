//! Descendants that have left their process group, as daemons do.
//!
//! On Linux a process can ask to become the parent of every descendant whose own parent has gone.
//! It can then end them all: each one that it kills hands its children up in turn. Other systems
//! have no such means, and nothing happens there.

use super::child::{Family, catch_interrupts, family};

/// Kills, when dropped, the orphans that this process has gained since it was made.
#[derive(Debug)]
#[must_use]
pub(crate) struct Orphans {
    earlier: Vec<u32>,
}

impl Orphans {
    /// Starts to take in orphans, for good. That is for a whole program to decide, and only for one
    /// that starts every process through [`Child`](super::child::Child): others would pass for orphans.
    #[cfg(feature = "cli")]
    pub fn adopt() -> Self {
        if system::become_their_parent() {
            // A shell may have started others before it became this program, as for `> >(tee log)`.
            family().inherited = Some(system::children());
            catch_interrupts();
        }
        Self::from_now()
    }

    /// Without [`adopt`](Self::adopt), there are never any.
    pub fn from_now() -> Self {
        Self { earlier: own_children(&family()) }
    }
}

impl Drop for Orphans {
    fn drop(&mut self) {
        let family = family();
        kill_all_but(&family, &[&self.earlier[..], &family.awaited].concat());
    }
}

/// Kills each child that is not `spared` with all its descendants, and waits until they are gone.
pub(super) fn kill_all_but(family: &Family, spared: &[u32]) {
    loop {
        let doomed = own_children(family).into_iter().filter(|id| !spared.contains(id));
        if doomed.filter(|&id| system::kill_and_wait(id)).count() == 0 {
            return;
        }
    }
}

/// Clears away the orphans that have ended. A test may be waiting for its daemon to be gone.
#[cfg(unix)]
pub(super) fn clear_ended() {
    let family = family();
    let orphans = own_children(&family).into_iter().filter(|id| !family.awaited.contains(id));
    orphans.for_each(system::clear_if_ended);
}

fn own_children(family: &Family) -> Vec<u32> {
    let Some(inherited) = &family.inherited else {
        return Vec::new();
    };
    system::children().into_iter().filter(|id| !inherited.contains(id)).collect()
}

#[cfg(target_os = "linux")]
mod system {
    use nix::{
        sys::{
            signal::{SIGKILL, kill},
            wait::{WaitPidFlag, waitpid},
        },
        unistd::Pid,
    };
    use std::fs;

    #[cfg(feature = "cli")]
    pub fn become_their_parent() -> bool {
        nix::sys::prctl::set_child_subreaper(true).is_ok()
    }

    pub fn children() -> Vec<u32> {
        let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
        let lists = threads.filter_map(|it| fs::read_to_string(it.path().join("children")).ok());
        lists.collect::<String>().split_whitespace().filter_map(|id| id.parse().ok()).collect()
    }

    /// False for one that may not be killed, as under `sudo`.
    pub fn kill_and_wait(id: u32) -> bool {
        let id = Pid::from_raw(id.cast_signed());
        let is_killed = kill(id, SIGKILL).is_ok();
        if is_killed {
            // This fails only if another thread has waited for it.
            let _ = waitpid(id, None);
        }
        is_killed
    }

    pub fn clear_if_ended(id: u32) {
        let _ = waitpid(Pid::from_raw(id.cast_signed()), Some(WaitPidFlag::WNOHANG));
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    #[cfg(feature = "cli")]
    pub fn become_their_parent() -> bool {
        false
    }

    pub fn children() -> Vec<u32> {
        Vec::new()
    }

    pub fn kill_and_wait(_: u32) -> bool {
        false
    }

    #[cfg(unix)]
    pub fn clear_if_ended(_: u32) {}
}

#[cfg(all(test, target_os = "linux", feature = "cli"))]
mod tests {
    use super::*;
    use crate::os::child::Child;
    use std::{
        env,
        process::{Command, Stdio},
        time::Duration,
    };

    /// It runs itself again, since orphans are a matter of the whole process.
    #[test]
    fn a_panic_ends_a_daemon() {
        const INNER: &str = "FLAKESIM_TEST_PANICS";
        if env::var_os(INNER).is_some() {
            let _orphans = Orphans::adopt();
            let script =
                "exec 3>&1; setsid -f sh -c 'echo; sleep 20; echo survived >&3' | read line";
            let child = Child::spawn(Command::new("sh").args(["-c", script]).stdin(Stdio::null()));
            let status = child.unwrap().wait(Duration::from_secs(60)).unwrap();
            panic!("a daemon has started: {}", status.success());
        }
        let mut command = Command::new(env::current_exe().unwrap());
        // The output reaches its end only when every process that holds it is dead.
        let output = command.arg("a_panic_ends_a_daemon").env(INNER, "").output().unwrap();
        let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
        assert!(
            text.contains("a daemon has started: true") && !text.contains("survived"),
            "{text}"
        );
    }
}
