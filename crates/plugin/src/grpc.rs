//! gRPC calls over one HTTP/2 connection.

use bytes::{Buf, BufMut, Bytes, BytesMut};
use h2::RecvStream;
use h2::client::SendRequest;
use http::HeaderMap;
use tokio::io::{AsyncRead, AsyncWrite};

/// Large enough that the schema of the largest provider arrives without a pause.
const WINDOW: u32 = 64 << 20;
/// Before each message: one byte that says whether it is compressed, and four for its length.
const PREFIX: usize = 5;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Transport(#[from] h2::Error),
    #[error(transparent)]
    Request(#[from] http::Error),
    #[error("the plugin does not have this call")]
    Unimplemented,
    #[error("{message} (gRPC status {code})")]
    Status { code: String, message: String },
    #[error("the answer is incomplete")]
    Incomplete,
}

#[derive(Clone)]
pub struct Channel(SendRequest<Bytes>);

impl Channel {
    /// The connection is driven by the runtime that this is called on.
    pub async fn open(io: impl AsyncRead + AsyncWrite + Send + Unpin + 'static) -> Result<Self, Error> {
        let mut builder = h2::client::Builder::new();
        let (sender, connection) =
            builder.initial_window_size(WINDOW).initial_connection_window_size(WINDOW).handshake(io).await?;
        tokio::spawn(connection);
        Ok(Self(sender))
    }

    pub async fn call(&self, path: &str, request: &impl prost::Message) -> Result<Bytes, Error> {
        let mut answer = None;
        self.stream(path, request, |message| answer = Some(message)).await?;
        answer.ok_or(Error::Incomplete)
    }

    /// Gives each message of the answer to `receive`, still encoded.
    pub async fn stream(
        &self,
        path: &str,
        request: &impl prost::Message,
        mut receive: impl FnMut(Bytes),
    ) -> Result<(), Error> {
        let head = http::Request::post(format!("http://localhost/{path}"))
            .header("content-type", "application/grpc")
            .header("te", "trailers")
            .body(())?;
        let (response, mut sending) = self.0.clone().ready().await?.send_request(head, false)?;
        sending.send_data(framed(request), true)?;
        let (head, mut body) = response.await?.into_parts();
        read_messages(&mut body, &mut receive).await?;
        // An immediate failure has its status in the headers.
        status(&body.trailers().await?.unwrap_or(head.headers))
    }
}

fn framed(message: &impl prost::Message) -> Bytes {
    let length = message.encoded_len();
    let mut frame = Vec::with_capacity(PREFIX + length);
    frame.put_uint(length as u64, PREFIX);
    message.encode_raw(&mut frame);
    frame.into()
}

async fn read_messages(body: &mut RecvStream, receive: &mut impl FnMut(Bytes)) -> Result<(), Error> {
    let mut buffer = BytesMut::new();
    while let Some(chunk) = body.data().await.transpose()? {
        body.flow_control().release_capacity(chunk.len())?;
        buffer.extend_from_slice(&chunk);
        while let Some(length) = buffer.get(1..PREFIX).map(|mut it| it.get_u32() as usize)
            && buffer.len() >= PREFIX + length
        {
            buffer.advance(PREFIX);
            receive(buffer.split_to(length).freeze());
        }
    }
    Ok(())
}

fn status(headers: &HeaderMap) -> Result<(), Error> {
    let text = |name| {
        let value = headers.get(name).map_or(&[][..], |it| it.as_bytes());
        percent_encoding::percent_decode(value).decode_utf8_lossy().into_owned()
    };
    match text("grpc-status").as_str() {
        "0" => Ok(()),
        "12" => Err(Error::Unimplemented),
        "" => Err(Error::Incomplete),
        code => Err(Error::Status { code: code.to_owned(), message: text("grpc-message") }),
    }
}
