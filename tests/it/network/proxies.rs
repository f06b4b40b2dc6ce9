//! Proxies and names. The proxy stands in for every host, so `mcp.invalid` is reached on loopback.

use super::{front::Front, tls::Authority, *};

const URL: &str = "https://mcp.invalid/mcp";
const PASSWORD: &str = "proxy-password-1";

fn through(server: &Server, proxy: &Front, url: &str) -> Command {
    let mut command = command(&server.folder, &["list", url, "--ca-cert", "ca.pem", "-H", "X-Key: for-the-server"]);
    let proxy = format!("http://ann:{PASSWORD}@{}", proxy.address);
    command.env("HTTPS_PROXY", &proxy).env("http_proxy", &proxy);
    command
}

#[test]
fn https_is_tunnelled_and_each_party_gets_only_its_own_credentials() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "mcp.invalid");
    let proxy = Front::proxy(front.address, 200);
    run(&mut through(&server, &proxy, URL)).exits(0).prints("get_tide");
    let connect = proxy.seen()[0].to_lowercase();
    assert!(
        connect.starts_with("connect mcp.invalid:443") && connect.contains("proxy-authorization: basic"),
        "{connect}"
    );
    assert!(!connect.contains("for-the-server"));
    let headers = &server.last("tools/list")["http"]["headers"];
    assert_eq!((headers["x-key"].as_str(), headers.get("proxy-authorization")), (Some("for-the-server"), None));
}

#[test]
fn a_fault_beyond_the_proxy_is_not_blamed_on_it() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "elsewhere.invalid");
    let proxy = Front::proxy(front.address, 200);
    run(&mut through(&server, &proxy, URL)).fails(3, "for another host name").hides("proxy");
}

#[test]
fn a_proxy_that_refuses_or_is_absent_is_named_without_its_password() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "mcp.invalid");
    for (status, cause) in [(407, "authorization required"), (502, "denies the host")] {
        let proxy = Front::proxy(front.address, status);
        let ran = run(&mut through(&server, &proxy, URL)).fails(3, "the proxy opened no tunnel");
        ran.says(cause).says("HTTPS_PROXY").hides(PASSWORD);
    }
    // The near end of a connection holds a port on which nobody can be listening.
    let holder = std::net::TcpStream::connect(front.address).unwrap();
    let absent = holder.local_addr().unwrap();
    for url in [URL, "http://mcp.invalid/mcp"] {
        let ran =
            run(command(&server.folder, &["list", url]).env("ALL_PROXY", format!("http://ann:{PASSWORD}@{absent}")));
        ran.fails(3, &format!("cannot connect to the proxy {absent}")).hides(PASSWORD);
    }
}

#[test]
fn loopback_and_exempt_hosts_go_past_the_proxy() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "127.0.0.1");
    let proxy = Front::proxy(front.address, 502);
    for url in [server.url(), &front.url("https")] {
        run(&mut through(&server, &proxy, url)).exits(0);
    }
    let exempt = run(through(&server, &proxy, URL).env("NO_PROXY", ".invalid").args(["--timeout", "5m"]));
    exempt.fails(3, "DNS has no address for mcp.invalid").says("spelling");
    assert_eq!(proxy.seen(), [""; 0]);
}
