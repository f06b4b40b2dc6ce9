//! TLS, proxies, retries and HTTP+SSE.
