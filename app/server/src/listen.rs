//! Where the server listens, what it calls itself, and its token.

use std::io;
use std::net::{IpAddr, Ipv4Addr, SocketAddr, TcpListener};
use std::str::FromStr;

use subtle::ConstantTimeEq;

const DEFAULT_PORT: u16 = 9_464;

/// A server's settings.
#[derive(Clone, Default)]
pub struct Settings {
    /// Where it listens.
    pub listen: Listen,
    /// Where other copies reach it.
    pub advertise: Advertise,
    /// What the API asks for.
    pub token: Option<Token>,
}

/// Where to listen: `IP:PORT`, or `off`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Listen {
    /// On loopback: the usual port, or any if another copy has that.
    #[default]
    Loopback,
    /// There or nowhere.
    At(SocketAddr),
    /// Nowhere.
    Off,
}

impl FromStr for Listen {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.trim() {
            "" => Ok(Self::Loopback),
            "off" => Ok(Self::Off),
            address => {
                let address = address.replacen("localhost:", "127.0.0.1:", 1).parse();
                address.map(Self::At).map_err(|_| "write IP:PORT, such as 127.0.0.1:9464 or 0.0.0.0:9464; or `off`")
            }
        }
    }
}

impl Listen {
    pub(crate) fn bind(self) -> Result<Option<TcpListener>, String> {
        let bind = |address: SocketAddr| {
            TcpListener::bind(address).map_err(|error: io::Error| {
                format!("cannot listen on {address}: {error}; set POTOK_HTTP to another address, or to `off`")
            })
        };
        let loopback = |port| bind((Ipv4Addr::LOCALHOST, port).into());
        match self {
            Self::Loopback => loopback(DEFAULT_PORT).or_else(|_| loopback(0)).map(Some),
            Self::At(address) => bind(address).map(Some),
            Self::Off => Ok(None),
        }
    }
}

/// `HOST` or `HOST:PORT`. What is left out is taken from the listener.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Advertise {
    /// As in a URL, so an IPv6 address has its brackets.
    host: Option<String>,
    port: Option<u16>,
}

fn host_of(ip: IpAddr) -> String {
    if ip.is_ipv6() { format!("[{ip}]") } else { ip.to_string() }
}

impl FromStr for Advertise {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (text, mend) = (text.trim(), "write HOST or HOST:PORT, with no scheme and no path");
        let bare = text.strip_prefix('[').and_then(|rest| rest.strip_suffix(']')).unwrap_or(text);
        let (host, port) = if text.is_empty() {
            return Ok(Self::default());
        } else if let Ok(ip) = bare.parse() {
            (host_of(ip), None)
        } else if let Ok(address) = text.parse::<SocketAddr>() {
            (host_of(address.ip()), Some(address.port()))
        } else {
            let (name, port) = text.split_once(':').map_or((text, None), |(name, port)| (name, Some(port)));
            let is_name = name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
            if !is_name || !(1..=253).contains(&name.len()) {
                return Err(mend);
            }
            (name.to_ascii_lowercase(), port.map(str::parse).transpose().map_err(|_| mend)?)
        };
        if port == Some(0) || ["0.0.0.0", "[::]"].contains(&&*host) {
            return Err("write an address that other copies can connect to");
        }
        Ok(Self { host: Some(host), port })
    }
}

impl Advertise {
    /// Its host, if one is given. An IPv6 address has its brackets.
    pub(crate) fn host(&self) -> Option<&str> {
        self.host.as_deref()
    }

    /// `HOST:PORT`, for a server that is bound there.
    pub(crate) fn address(&self, bound: SocketAddr) -> String {
        let own = || if bound.ip().is_unspecified() { machine_name() } else { host_of(bound.ip()) };
        format!("{}:{}", self.host.clone().unwrap_or_else(own), self.port.unwrap_or(bound.port()))
    }
}

fn machine_name() -> String {
    let name = std::fs::read_to_string("/proc/sys/kernel/hostname").ok().or_else(|| std::env::var("HOSTNAME").ok());
    name.and_then(|name| name.parse::<Advertise>().ok()?.host).unwrap_or_else(|| "localhost".to_owned())
}

/// A bearer token. It cannot be printed.
#[derive(Clone)]
pub struct Token(String);

impl Token {
    /// Takes the text of a variable, without the white space around it. Empty text is no token.
    pub fn parse(text: &str) -> Result<Option<Self>, &'static str> {
        match text.trim_start_matches('\u{feff}').trim() {
            "" => Ok(None),
            text if (16..=512).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_graphic()) => {
                Ok(Some(Self(text.to_owned())))
            }
            _ => {
                Err("a token is 16 to 512 printable ASCII characters with no spaces; `openssl rand -hex 24` makes one")
            }
        }
    }

    pub(crate) fn random() -> Result<Self, String> {
        let mut bytes = [0; 16];
        getrandom::fill(&mut bytes).map_err(|error| format!("the system gives no random numbers: {error}"))?;
        Ok(Self(hex::encode(bytes)))
    }

    pub(crate) fn expose(&self) -> &str {
        &self.0
    }

    pub(crate) fn is(&self, shown: &str) -> bool {
        self.0.as_bytes().ct_eq(shown.as_bytes()).into()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_advertised_address_is_completed_from_the_listener() {
        let cases = [
            ("", "10.0.0.7:80", "10.0.0.7:80"),
            ("", "[::1]:80", "[::1]:80"),
            (" Pod-0.orders.svc\n", "0.0.0.0:80", "pod-0.orders.svc:80"),
            ("pod:81", "0.0.0.0:80", "pod:81"),
            ("fd00::7", "[::]:80", "[fd00::7]:80"),
            ("[fd00::7]", "[::]:80", "[fd00::7]:80"),
            ("[fd00::7]:81", "[::]:80", "[fd00::7]:81"),
        ];
        for (given, bound, address) in cases {
            assert_eq!(given.parse::<Advertise>().unwrap().address(bound.parse().unwrap()), address);
        }
        assert!(!Advertise::default().address("0.0.0.0:80".parse().unwrap()).starts_with("0.0.0.0"));
    }

    #[test]
    fn wrong_settings_are_refused() {
        for text in ["http://pod", "pod/path", "user@pod", "pod:0", "pod:70000", ":80", "0.0.0.0", "[::]:80", "a b"] {
            assert!(text.parse::<Advertise>().is_err(), "{text}");
        }
        for text in ["9464", ":9464", "pod:9464", "127.0.0.1"] {
            assert!(text.parse::<Listen>().is_err(), "{text}");
        }
        for text in ["short", "sixteen or more with spaces", "sixteen-or-more-é"] {
            assert!(Token::parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn a_token_is_taken_as_a_file_has_it() {
        assert!(Token::parse("\u{feff}0123456789abcdef\r\n").unwrap().unwrap().is("0123456789abcdef"));
        assert!(Token::parse(" \n").unwrap().is_none());
    }

    #[test]
    fn a_port_that_is_taken_stops_only_a_server_that_asked_for_it() {
        let servers = [(); 3].map(|()| Listen::default().bind().unwrap().unwrap());
        assert!(servers.iter().all(|server| server.local_addr().unwrap().ip().is_loopback()));
        let refusal = Listen::At(servers[0].local_addr().unwrap()).bind().unwrap_err();
        assert!(refusal.contains("POTOK_HTTP"), "{refusal}");
    }
}
