//! What stands between mcproof and the mock: TLS, a proxy, or a network that cuts connections.

use std::{
    io,
    net::SocketAddr,
    sync::{Arc, Mutex},
};

use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, copy_bidirectional},
    net::{TcpListener, TcpStream},
    runtime::{Builder, Runtime},
};
use tokio_rustls::TlsAcceptor;

use super::Server;

/// A loopback listener, for as long as this lives.
pub struct Front {
    pub address: SocketAddr,
    /// The head of each CONNECT, or each piece at which a connection was cut.
    seen: Arc<Mutex<Vec<String>>>,
    _runtime: Runtime,
}

fn address_of(server: &Server) -> SocketAddr {
    server.url().split('/').nth(2).unwrap().parse().unwrap()
}

async fn relay(mut client: impl AsyncRead + AsyncWrite + Unpin, upstream: SocketAddr) -> io::Result<()> {
    copy_bidirectional(&mut client, &mut TcpStream::connect(upstream).await?).await.map(drop)
}

impl Front {
    fn new<F>(serve: impl Fn(TcpStream, Arc<Mutex<Vec<String>>>) -> F + Send + 'static) -> Self
    where
        F: Future<Output = io::Result<()>> + Send + 'static,
    {
        let runtime = Builder::new_multi_thread().worker_threads(1).enable_io().build().unwrap();
        let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
        let (address, seen) = (listener.local_addr().unwrap(), Arc::<Mutex<Vec<String>>>::default());
        let log = seen.clone();
        runtime.spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(serve(client, log.clone()));
            }
        });
        Self { address, seen, _runtime: runtime }
    }

    pub fn url(&self, scheme: &str) -> String {
        format!("{scheme}://{}/mcp", self.address)
    }

    pub fn seen(&self) -> Vec<String> {
        self.seen.lock().unwrap().clone()
    }

    pub fn tls(server: &Server, acceptor: TlsAcceptor) -> Self {
        let upstream = address_of(server);
        Self::new(move |client, _| {
            let handshake = acceptor.accept(client).into_fallible();
            async move {
                match handshake.await {
                    Ok(client) => relay(client, upstream).await,
                    // Closing with input unread would reset the connection, and the alert might be lost.
                    Err((_, mut client)) => client.read_to_end(&mut Vec::new()).await.map(drop),
                }
            }
        })
    }

    /// Answers each CONNECT with `status`, and tunnels to `upstream` whatever host was named.
    pub fn proxy(upstream: SocketAddr, status: u16) -> Self {
        Self::new(move |mut client, seen| async move {
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                head.push(client.read_u8().await?);
            }
            seen.lock().unwrap().push(String::from_utf8_lossy(&head).into());
            client.write_all(format!("HTTP/1.1 {status} Proxy\r\n\r\n").as_bytes()).await?;
            if status == 200 { relay(client, upstream).await } else { Ok(()) }
        })
    }

    /// The first `times` that the server sends `marker`, that message is lost and the connection is cut.
    pub fn cutting(server: &Server, marker: &'static str, times: usize) -> Self {
        let upstream = address_of(server);
        Self::new(move |mut client, seen| async move {
            let mut server = TcpStream::connect(upstream).await?;
            let (mut asked, mut answered) = (vec![0; 1 << 16], vec![0; 1 << 16]);
            loop {
                tokio::select! {
                    length = client.read(&mut asked) => match length? {
                        0 => return Ok(()),
                        length => server.write_all(&asked[..length]).await?,
                    },
                    length = server.read(&mut answered) => {
                        let piece = &answered[..length?];
                        let text = String::from_utf8_lossy(piece);
                        if piece.is_empty() {
                            return Ok(());
                        } else if let Some(start) = text.find(marker).filter(|_| seen.lock().unwrap().len() < times) {
                            seen.lock().unwrap().push(text.to_string());
                            // The events ahead of it get through, however the pieces fall.
                            let whole = text[..start].rfind("\n\n").map_or(0, |end| end + 2);
                            return client.write_all(&piece[..whole]).await;
                        }
                        client.write_all(piece).await?;
                    }
                }
            }
        })
    }
}
