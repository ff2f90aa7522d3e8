//! Uploads, by the protocol that `scp -t` speaks on the host.

use std::collections::VecDeque;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use russh::client::Msg;
use russh::{Channel, ChannelMsg};
use tokio::fs;
use tokio::io::{AsyncRead, AsyncReadExt};

use super::{Ending, Error, Session};

pub const FILE_MODE: u32 = 0o644;

impl Session<'_> {
    /// `mode` applies only if the file is new.
    pub async fn upload(&mut self, destination: &str, mode: u32, content: &[u8]) -> Result<(), Error> {
        let (mut sink, name) = self.sink_for_file(destination).await?;
        sink.file(name.as_bytes(), mode, content.len() as u64, content).await?;
        sink.finish().await
    }

    /// A folder goes inside `destination`. If its path ends in a slash, only its content does.
    pub async fn upload_path(&mut self, destination: &str, source: &Path) -> Result<(), Error> {
        if !fs::metadata(source).await.map_err(Error::local(source))?.is_dir() {
            let (mut sink, name) = self.sink_for_file(destination).await?;
            sink.entry(name.as_bytes(), source).await?;
            return sink.finish().await;
        }
        let path = source.as_os_str().as_bytes();
        let name = source.file_name().filter(|_| !path.ends_with(b"/") && !path.ends_with(b"/."));
        // Without `-d`, each file would in turn become a destination that is missing.
        let mut sink = self.sink(if name.is_some() { "-rt" } else { "-drt" }, destination).await?;
        match name {
            Some(name) => sink.entry(name.as_bytes(), source).await?,
            None => sink.entries(source).await?,
        }
        sink.finish().await
    }

    async fn sink_for_file(&mut self, destination: &str) -> Result<(Sink, String), Error> {
        let path =
            if self.connection.is_windows { destination.replace('\\', "/") } else { destination.to_owned() };
        let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
        if name.is_empty() {
            return Err(Error::Upload(format!(
                "the destination {destination:?} must end in the file's name"
            )));
        }
        // With `-d` a folder that is missing is an error, where the file would have taken its name.
        Ok((self.sink("-dt", if folder.is_empty() { "." } else { folder }).await?, name.to_owned()))
    }

    async fn sink(&mut self, flags: &str, target: &str) -> Result<Sink, Error> {
        let target = if target.starts_with('-') { format!("./{target}") } else { target.to_owned() };
        let channel = self.channel().await?;
        channel.exec(true, format!("scp {flags} {}", self.quote(&target))).await?;
        let mut sink =
            Sink { channel, ending: Ending::default(), answers: VecDeque::new(), stderr: Vec::new() };
        sink.agreement().await.map(|()| sink)
    }
}

struct Sink {
    channel: Channel<Msg>,
    ending: Ending,
    answers: VecDeque<u8>,
    stderr: Vec<u8>,
}

impl Sink {
    /// Links are followed. One that leads back up ends in the system's error for too many links.
    async fn entry(&mut self, name: &[u8], path: &Path) -> Result<(), Error> {
        let metadata = fs::metadata(path).await.map_err(Error::local(path))?;
        if !metadata.is_dir() {
            let content = fs::File::open(path).await.map_err(Error::local(path))?;
            return self.file(name, FILE_MODE, metadata.len(), content).await;
        }
        self.announce("D0755 0 ", name).await?;
        Box::pin(self.entries(path)).await?;
        self.announce("E", b"").await
    }

    async fn entries(&mut self, folder: &Path) -> Result<(), Error> {
        let mut entries = fs::read_dir(folder).await.map_err(Error::local(folder))?;
        while let Some(entry) = entries.next_entry().await.map_err(Error::local(folder))? {
            self.entry(entry.file_name().as_bytes(), &entry.path()).await?;
        }
        Ok(())
    }

    async fn file(
        &mut self,
        name: &[u8],
        mode: u32,
        size: u64,
        content: impl AsyncRead + Unpin,
    ) -> Result<(), Error> {
        self.announce(&format!("C{mode:04o} {size} "), name).await?;
        let mut content = content.take(size);
        self.channel.data(&mut content).await?;
        if content.limit() > 0 {
            return Err(Error::Upload("a file grew shorter while it was read".to_owned()));
        }
        self.channel.data(&b"\0"[..]).await?;
        self.agreement().await
    }

    async fn announce(&mut self, head: &str, name: &[u8]) -> Result<(), Error> {
        if name.contains(&b'\n') {
            return Err(Error::Upload(format!("the name {:?} has a newline", String::from_utf8_lossy(name))));
        }
        self.channel.data(&[head.as_bytes(), name, b"\n"].concat()[..]).await?;
        self.agreement().await
    }

    /// The host answers each step with a zero byte, or with another and a line on what went wrong.
    async fn agreement(&mut self) -> Result<(), Error> {
        let first = self.next_byte().await;
        if first == Some(0) {
            return Ok(());
        }
        // Text that comes in place of a code was printed by the host's shell.
        let mut line = Vec::from_iter(first.filter(|it| *it > 2));
        while let Some(byte) = self.next_byte().await.filter(|it| ![b'\n', 0].contains(it)) {
            line.push(byte);
        }
        let said = String::from_utf8_lossy(if line.is_empty() { &self.stderr } else { &line });
        Err(Error::Upload(match said.trim() {
            "" => "scp ended on the host without an answer".to_owned(),
            said => said.to_owned(),
        }))
    }

    async fn next_byte(&mut self) -> Option<u8> {
        while self.answers.is_empty() {
            match self.ending.next(&mut self.channel).await? {
                ChannelMsg::Data { data } => self.answers.extend(&data[..]),
                ChannelMsg::ExtendedData { data, .. } => self.stderr.extend(&data[..]),
                _ => {}
            }
        }
        self.answers.pop_front()
    }

    async fn finish(mut self) -> Result<(), Error> {
        self.channel.eof().await?;
        while self.ending.next(&mut self.channel).await.is_some() {}
        self.ending.verdict().map_err(Error::Upload)
    }
}
