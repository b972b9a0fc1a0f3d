//! Which proxy the environment asks for. ureq would pass over one that it cannot use in silence.

use std::net::IpAddr;

use ureq::{Proxy, ProxyProtocol, http::Uri};

/// The proxy for an address, and the variable that names it. `read` looks a variable up.
pub(crate) fn choose(
    address: &Uri,
    read: impl Fn(&str) -> Option<String>,
) -> Result<Option<(&'static str, Proxy)>, String> {
    // No proxy can reach a mirror on this machine.
    let host = address.host().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback());
    if is_local || Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(address)) {
        return Ok(None);
    }
    let (secure, plain) = (["https_proxy", "HTTPS_PROXY"], ["http_proxy", "HTTP_PROXY"]);
    let any = ["all_proxy", "ALL_PROXY"];
    let is_secure = address.scheme_str() == Some("https");
    let order = if is_secure { [secure, any, plain] } else { [plain, any, secure] };
    let given = |name| Some((name, read(name).filter(|value| !value.trim().is_empty())?));
    let Some((name, value)) = order.into_iter().flatten().find_map(given) else { return Ok(None) };
    // The value may hold a password, so no message shows it.
    match Proxy::new(value.trim()) {
        Ok(proxy) if matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https) => {
            Ok(Some((name, proxy)))
        }
        Ok(_) => Err(format!("{name} names a SOCKS proxy, and only HTTP proxies can be used")),
        Err(_) => Err(format!("{name} is no proxy address such as http://HOST:PORT")),
    }
}

#[test]
fn a_proxy_is_chosen_by_scheme_and_named_if_it_is_of_no_use() {
    let choose = |address: &str, variables: &[(&str, &str)]| {
        let read = |name: &str| variables.iter().find(|v| v.0 == name).map(|v| v.1.to_owned());
        choose(&address.parse().unwrap(), read).map(|found| found.map(|(name, _)| name))
    };
    let (remote, socks) = ("https://sets.invalid/", ("ALL_PROXY", "socks5://me:secret@gate:1080"));
    assert_eq!(choose(remote, &[("https_proxy", "")]), Ok(None));
    assert_eq!(choose("http://127.0.0.1:8/", &[socks]), Ok(None));
    assert_eq!(choose(remote, &[socks, ("HTTPS_PROXY", "gate:3128")]), Ok(Some("HTTPS_PROXY")));
    let message = choose(remote, &[socks]).unwrap_err();
    assert!(message.contains("ALL_PROXY names a SOCKS") && !message.contains("secret"));
    assert!(choose(remote, &[("https_proxy", "ht tp://")]).unwrap_err().contains("https_proxy"));
}
