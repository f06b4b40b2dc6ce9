//! Real TLS: whom mcproof trusts, and which certificate it shows.

use std::{
    fs,
    io::{BufRead, BufReader},
    process::Stdio,
    sync::Arc,
};

use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair, date_time_ymd};
use rustls::{RootCertStore, ServerConfig, crypto::aws_lc_rs, pki_types::PrivateKeyDer, server::WebPkiClientVerifier};
use tokio_rustls::TlsAcceptor;

use super::{front::Front, *};

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

type Leaf = (Certificate, KeyPair);

fn params(host: &str) -> CertificateParams {
    CertificateParams::new([host.to_owned()]).unwrap()
}

impl Authority {
    /// Its certificate is saved as `file` in the server's folder.
    pub fn new(server: &Server, file: &str) -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, file);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        fs::write(server.folder.path().join(file), issuer.pem()).unwrap();
        Self(issuer)
    }

    fn issue(&self, params: CertificateParams) -> Leaf {
        let key = KeyPair::generate().unwrap();
        (params.signed_by(&key, &self.0).unwrap(), key)
    }

    pub fn front(&self, server: &Server, host: &str) -> Front {
        front(server, self.issue(params(host)), None)
    }

    /// Saves NAME.crt, NAME.key, and both as NAME.pem.
    pub fn enrol(&self, server: &Server, name: &str) {
        let (certificate, key) = self.issue(params(name));
        let (certificate, key) = (certificate.pem(), key.serialize_pem());
        for (ending, text) in [("pem", key.clone() + &certificate), ("crt", certificate), ("key", key)] {
            fs::write(server.folder.path().join(format!("{name}.{ending}")), text).unwrap();
        }
    }
}

fn front(server: &Server, (certificate, key): Leaf, clients: Option<&Authority>) -> Front {
    let provider = Arc::new(aws_lc_rs::default_provider());
    let verifier = clients.map_or_else(WebPkiClientVerifier::no_client_auth, |authority| {
        let mut roots = RootCertStore::empty();
        roots.add(authority.0.der().clone()).unwrap();
        WebPkiClientVerifier::builder_with_provider(roots.into(), provider.clone()).build().unwrap()
    });
    let config = ServerConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_client_cert_verifier(verifier);
    let config =
        config.with_single_cert(vec![certificate.der().clone()], PrivateKeyDer::Pkcs8(key.serialize_der().into()));
    Front::tls(server, TlsAcceptor::from(Arc::new(config.unwrap())))
}

#[test]
fn a_private_authority_is_trusted_only_when_it_is_named() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "127.0.0.1");
    Authority::new(&server, "other.pem");
    let url = front.url("https");
    server.beside(&["list", &url]).exits(3).says("--ca-cert");
    server.beside(&["list", &url, "--ca-cert", "other.pem"]).fails(3, "not from a trusted authority").says("--ca-cert");
    assert!(server.arrivals().is_empty());
    server.beside(&["call", &url, "list_harbours", "--ca-cert", "ca.pem"]).exits(0).prints("All is calm.");
    server.beside(&["check", &url, "--ca-cert", "ca.pem"]).exits(0).prints("PASSED");
}

#[test]
fn a_webhook_is_trusted_by_the_same_option() {
    let server = Server::new(Over::Http, "{}");
    let hook = Authority::new(&server, "ca.pem").front(&server, "127.0.0.1");
    server.beside(&["snapshot", "reference", "-o", "old.json"]).exits(0);
    let args = ["watch", "reference-next", "--snapshot", "old.json", "--ca-cert", "ca.pem", "--webhook"];
    let mut watch = command(&server.folder, &args);
    let mut watch = watch.arg(hook.url("https")).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    // The mock is no webhook, so it refuses the alert, which it can do only once TLS is through.
    let mut lines = BufReader::new(watch.stderr.take().unwrap()).lines().map(Result::unwrap);
    let refusal = lines.find(|line| line.contains("the webhook")).unwrap();
    watch.kill().and_then(|()| watch.wait()).unwrap();
    assert!(refusal.contains("(HTTP 4"), "{refusal}");
}

#[cfg(target_os = "linux")]
#[test]
fn the_systems_roots_stay_trusted_beside_a_private_one() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "system.pem").front(&server, "127.0.0.1");
    Authority::new(&server, "ca.pem");
    for extra in [&[][..], &["--ca-cert", "ca.pem"]] {
        run(command(&server.folder, &["list", &front.url("https")]).args(extra).env("SSL_CERT_FILE", "system.pem"))
            .exits(0);
    }
}

#[test]
fn each_fault_of_a_certificate_is_named() {
    let server = Server::new(Over::Http, "{}");
    let authority = Authority::new(&server, "ca.pem");
    let mut expired = params("127.0.0.1");
    expired.not_after = date_time_ymd(2001, 1, 1);
    let nameless = CertificateParams::default();
    let misnamed = params("elsewhere.invalid");
    for (params, cause) in [(expired, "has expired"), (misnamed, "for another host name"), (nameless, "names no host")]
    {
        let front = front(&server, authority.issue(params), None);
        server.beside(&["list", &front.url("https"), "--ca-cert", "ca.pem"]).fails(3, cause).hides("To trust");
    }
    let plain = server.url().replace("http:", "https:");
    server.beside(&["list", &plain, "--ca-cert", "ca.pem"]).fails(3, "TLS handshake failed").says("use http://");
}

#[test]
fn a_client_certificate_comes_from_options_or_settings() {
    let server = Server::new(Over::Http, "{}");
    let authority = Authority::new(&server, "ca.pem");
    authority.enrol(&server, "member");
    Authority::new(&server, "other.pem").enrol(&server, "stranger");
    let front = front(&server, authority.issue(params("127.0.0.1")), Some(&authority));
    let url = front.url("https");
    let list = |extra: &[&str]| server.beside(&[&["list", &url, "--ca-cert", "ca.pem"], extra].concat());
    list(&[]).fails(3, "demands a client certificate").says("--client-cert");
    list(&["--client-cert", "stranger.pem"]).fails(3, "refused the client certificate");
    list(&["--client-cert", "member.pem"]).exits(0);
    list(&["--client-cert", "member.crt", "--client-key", "member.key"]).exits(0);

    let config = server.folder.path().join("mcproof.toml");
    let settings = "ca_cert = 'ca.pem'\nclient_cert = 'member.crt'\nclient_key = 'member.key'";
    fs::write(&config, format!("[servers.shop]\nurl = '{url}'\n{settings}")).unwrap();
    let elsewhere = tempfile::tempdir().unwrap();
    run(&mut command(&elsewhere, &["list", "shop", "--config", config.to_str().unwrap()])).exits(0);
    server.beside(&["list", "shop", "--client-cert", "stranger.pem"]).fails(3, "refused the client certificate");
}

#[test]
fn a_file_that_is_no_use_is_named_with_its_fault() {
    let server = Server::new(Over::Http, "{}");
    let authority = Authority::new(&server, "ca.pem");
    ["one", "two"].into_iter().for_each(|name| authority.enrol(&server, name));
    let write = |name: &str, bytes: &[u8]| fs::write(server.folder.path().join(name), bytes).unwrap();
    write("ca.der", authority.0.der());
    write("damaged.pem", b"-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n");
    write("locked.key", server.read("one.key").replace("PRIVATE", "ENCRYPTED PRIVATE").as_bytes());
    let cases: [(&[&str], &str); 8] = [
        (&["--ca-cert", "absent.pem"], "absent.pem: "),
        (&["--ca-cert", "ca.der"], "not DER"),
        (&["--ca-cert", "one.key"], "one.key: it has no PEM section"),
        (&["--ca-cert", "damaged.pem"], "damaged.pem: a certificate in it is damaged"),
        (&["--client-cert", "one.crt"], "--client-key FILE"),
        (&["--client-key", "one.key"], "--client-cert FILE"),
        (&["--client-cert", "one.crt", "--client-key", "two.key"], "two.key: this is not the key of"),
        (&["--client-cert", "one.crt", "--client-key", "locked.key"], "the key is encrypted"),
    ];
    for (options, cause) in cases {
        server.run(&[&["list"], options].concat()).fails(2, cause);
    }
}

#[test]
fn a_certificate_file_may_be_saved_in_any_usual_way() {
    let server = Server::new(Over::Http, "{}");
    let front = Authority::new(&server, "ca.pem").front(&server, "127.0.0.1");
    let pem = server.read("ca.pem");
    let variants: [Vec<u8>; 4] = [
        format!("\u{feff}{}", pem.replace('\n', "\r\n")).into(),
        format!("\u{feff}{pem}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        format!("Subject: a private authority\n\n  {}", pem.trim_end().replace('\n', " \n\n  ")).into(),
        pem.replace('\n', "\r").into(),
    ];
    for bytes in variants {
        fs::write(server.folder.path().join("saved.pem"), bytes).unwrap();
        server.beside(&["list", &front.url("https"), "--ca-cert", "saved.pem"]).exits(0);
    }
}

#[test]
fn a_self_signed_authority_may_serve_only_if_that_very_certificate_is_given() {
    let server = Server::new(Over::Http, "{}");
    Authority::new(&server, "other.pem");
    let list = |host: &str, last_year, file| {
        let (mut params, key) = (params(host), KeyPair::generate().unwrap());
        (params.is_ca, params.not_after) = (IsCa::Ca(BasicConstraints::Unconstrained), date_time_ymd(last_year, 1, 1));
        let certificate = params.self_signed(&key).unwrap();
        fs::write(server.folder.path().join("own.pem"), certificate.pem()).unwrap();
        let front = front(&server, (certificate, key), None);
        server.beside(&["list", &front.url("https"), "--ca-cert", file])
    };
    list("127.0.0.1", 2999, "other.pem").fails(3, "self-signed").says("--ca-cert");
    list("127.0.0.1", 2001, "own.pem").fails(3, "has expired");
    list("elsewhere.invalid", 2999, "own.pem").fails(3, "for another host name");
    assert!(server.arrivals().is_empty());
    list("127.0.0.1", 2999, "own.pem").exits(0);
}
