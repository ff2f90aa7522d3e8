//! A loopback relay to one loopback server: a proxy for names that do not exist, or a slow line.

use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

/// The port of a proxy that answers every `CONNECT` with a tunnel to `target`, whatever host it names.
pub fn proxy(target: u16) -> u16 {
    listen(move |mut client| {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            let mut byte = [0];
            client.read_exact(&mut byte)?;
            head.extend(byte);
        }
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?;
        join(client, target, Duration::ZERO)
    })
}

/// A port that leads to `target`, and adds `round_trip` to every exchange.
pub fn delayed(target: u16, round_trip: Duration) -> u16 {
    listen(move |client| join(client, target, round_trip / 2))
}

fn listen(serve: impl Fn(TcpStream) -> io::Result<()> + Copy + Send + 'static) -> u16 {
    let listener = TcpListener::bind("127.0.0.1:0").expect("a free port on loopback");
    let port = listener.local_addr().expect("a bound address").port();
    thread::spawn(move || {
        listener.incoming().flatten().for_each(|it| drop(thread::spawn(move || serve(it))))
    });
    port
}

fn join(client: TcpStream, target: u16, delay: Duration) -> io::Result<()> {
    let server = TcpStream::connect(("127.0.0.1", target))?;
    let back = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || forward(back.0, back.1, delay));
    forward(client, server, delay)
}

fn forward(mut from: TcpStream, mut to: TcpStream, delay: Duration) -> io::Result<()> {
    let (sender, chunks) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer) {
            let _ = sender.send((Instant::now() + delay, buffer[..length].to_vec()));
        }
    });
    to.set_nodelay(true)?;
    for (due, chunk) in chunks {
        thread::sleep(due.saturating_duration_since(Instant::now()));
        to.write_all(&chunk)?;
    }
    to.shutdown(Shutdown::Write)
}
