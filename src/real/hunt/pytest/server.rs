//! A pytest process that has collected the tests, and forks for each probe.

use crate::{
    os::{
        child::{self, Child, Group},
        orphans::Orphans,
    },
    real::hunt::{
        HuntError,
        launch::{Ending, Journal, Launcher, failure},
    },
};
use std::{
    io::{BufRead, BufReader, Write},
    process::{Command, Stdio},
    sync::mpsc::{self, Receiver, RecvTimeoutError},
    thread,
    time::Duration,
};

/// The time that pytest gets to end its session, in which plug-ins clear up.
const GRACE: Duration = Duration::from_secs(5);

#[derive(Debug)]
pub(super) struct Server {
    process: Child,
    replies: Receiver<Reply>,
    /// The fork that waits for the next request.
    fork: Option<Group>,
}

enum Reply {
    Ready(u32),
    Ended(Option<i32>),
}

impl Server {
    /// Waits until the tests are collected. Gives how pytest ended if it does not go on to fork.
    pub fn start(
        command: &mut Command,
        launcher: &Launcher,
    ) -> Result<Result<Self, Ending>, HuntError> {
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(launcher.clear_output()?);
        let mut process = Child::spawn(command).map_err(|error| failure(error, command))?;
        let lines = BufReader::new(process.stdout.take().expect("it is piped")).split(b'\n');
        let (sender, replies) = mpsc::channel();
        thread::spawn(move || {
            let mut replies = lines.map_while(Result::ok).filter_map(|line| {
                match String::from_utf8_lossy(&line).strip_prefix("flakesim ")?.split_once(' ')? {
                    // No other number can be a fork's, and a signal to 0 or 1 would reach far too much.
                    ("ready", id) => id.parse().ok().filter(|&id| id > 1).map(Reply::Ready),
                    (_, status) => Some(Reply::Ended(status.parse().ok())),
                }
            });
            replies.try_for_each(|reply| sender.send(reply))
        });
        let mut server = Self { process, replies, fork: None };
        if server.await_fork(launcher.time_to_prepare())? {
            return Ok(Ok(server));
        }
        let status = server.process.poll(GRACE).map_err(|error| failure(error, command))?;
        Ok(Err(status.map_or(Ending::TimedOut, |status| Ending::Exited(status.code()))))
    }

    /// Has a fork run the request. None if the server is gone, as when a test has killed it.
    pub fn probe(
        &mut self,
        launcher: &Launcher,
        journal: Journal,
    ) -> Result<Option<Ending>, HuntError> {
        if self.fork.is_none() && !self.await_fork(launcher.time_to_prepare())? {
            return Ok(None);
        }
        launcher.reset()?;
        launcher.clear_output()?;
        // Dropping them ends the fork and all that it has started.
        let (_orphans, fork) = (Orphans::from_now(), self.fork.take());
        if self.process.stdin.as_mut().is_none_or(|input| input.write_all(b"\n").is_err()) {
            return Ok(None);
        }
        let mut is_gone = false;
        let ending = launcher.supervise(None, Some(journal), |tick| {
            match self.replies.recv_timeout(tick) {
                _ if child::interrupted() => Err(HuntError::Interrupted),
                Ok(Reply::Ended(status)) => Ok(Some(Ending::Exited(status))),
                Err(RecvTimeoutError::Timeout) => Ok(None),
                Ok(Reply::Ready(_)) | Err(RecvTimeoutError::Disconnected) => {
                    is_gone = true;
                    Ok(Some(Ending::Exited(None)))
                }
            }
        })?;
        drop(fork);
        if !matches!(ending, Ending::Exited(_)) {
            // Its children are orphans only once it has ended, which the server then reports.
            let _ = self.replies.recv_timeout(GRACE);
        }
        Ok((!is_gone).then_some(ending))
    }

    /// Whether a new fork is ready within `timeout`.
    fn await_fork(&mut self, timeout: Duration) -> Result<bool, HuntError> {
        loop {
            match self.replies.recv_timeout(timeout) {
                _ if child::interrupted() => return Err(HuntError::Interrupted),
                Ok(Reply::Ready(id)) => {
                    self.fork = Some(Group::adopt(id));
                    return Ok(true);
                }
                // That of a fork which was stopped.
                Ok(Reply::Ended(_)) => {}
                Err(_) => return Ok(false),
            }
        }
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.stdin = None;
        // The replies end once the server and its waiting fork have both gone.
        while self.replies.recv_timeout(GRACE).is_ok() {}
    }
}
