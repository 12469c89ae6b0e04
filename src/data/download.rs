//! Fetches a file, checks it and unpacks it. Nothing unchecked reaches the cache.

use super::layout::name;
use crate::arrays::{self, Fallible};
use crate::error::{Error, InFile, Result};
use crate::files::{checksum, file_checksum, write_atomically, write_bytes};
use crate::progress::Progress;
use flate2::read::GzDecoder;
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::Duration;
use ureq::{Agent, Proxy};

/// The largest set is 170 MB.
const MAX_DOWNLOAD: u64 = 1 << 28;

/// A gzipped file, or a gzipped tar archive of several.
pub(super) struct Remote {
    pub name: String,
    /// The SHA-256 of the file unpacked, or of the archive as it comes.
    pub checksum: String,
    /// What it unpacks to.
    pub files: Vec<String>,
}

pub(super) fn agent(proxy: Option<Proxy>) -> Agent {
    let seconds = |seconds| Some(Duration::from_secs(seconds));
    let config = Agent::config_builder().proxy(proxy).timeout_resolve(seconds(20));
    let config = config.timeout_connect(seconds(20)).timeout_recv_response(seconds(60));
    config.timeout_recv_body(seconds(3600)).build().into()
}

/// Puts the files of `remote` into `folder`, from the first host that has them intact.
pub(super) fn fetch(
    agent: &Agent,
    hosts: &[String],
    remote: &Remote,
    folder: &Path,
    progress: &dyn Progress,
) -> Result<()> {
    if remote.files.iter().all(|file| folder.join(file).is_file()) {
        return Ok(());
    }
    let remedy = |why| format!("{why}; set D2FAB_CACHE to a folder that can be written");
    let scratch = std::fs::create_dir_all(folder)
        .and_then(|()| tempfile::Builder::new().prefix(".download-").tempdir_in(folder));
    let scratch = scratch.map_err(remedy).in_file(folder)?;
    let (packed, mut failures) = (scratch.path().join(&remote.name), Vec::new());
    for host in hosts {
        let url = format!("{host}/{}", remote.name);
        let received = receive(agent, &url, &packed, progress);
        match received.and_then(|()| unpack(&packed, remote, folder)) {
            Ok(()) => return Ok(()),
            Err(why) => failures.push(format!("{url}: {why}")),
        }
    }
    Err(Error::Failed(format!(
        "the download failed ({}). Set data.source to a folder that holds the set, or \
         D2FAB_MIRROR to a server that does; \"mnist-sample\" needs no download",
        failures.join("; ")
    )))
}

fn receive(agent: &Agent, url: &str, path: &Path, progress: &dyn Progress) -> Fallible<()> {
    let body = agent.get(url).header("accept-encoding", "identity").call()?.into_body();
    let total = body.content_length();
    if total.is_some_and(|total| total > MAX_DOWNLOAD) {
        return Err("it is far larger than the set".into());
    }
    let mut body = body.into_reader().take(MAX_DOWNLOAD);
    let (mut file, task) = (std::fs::File::create(path)?, format!("Downloading {}", name(path)));
    let (mut block, mut done) = (vec![0; 1 << 16], 0);
    loop {
        let length = body.read(&mut block)?;
        if length == 0 {
            progress.advance(&task, done, done);
            return Ok(());
        }
        file.write_all(&block[..length])?;
        done += length as u64;
        if total != Some(done) {
            progress.advance(&task, done, total.unwrap_or(2 * done));
        }
    }
}

fn unpack(packed: &Path, remote: &Remote, folder: &Path) -> Fallible<()> {
    let check = |found: String| match found == remote.checksum {
        true => Ok(()),
        false => Err(format!("its SHA-256 checksum is {found}, not {}", remote.checksum)),
    };
    if let [only] = &remote.files[..] {
        let bytes = arrays::read_bytes(packed)?;
        check(checksum(&bytes))?;
        return Ok(write_bytes(&folder.join(only), bytes)?);
    }
    check(file_checksum(packed)?)?;
    for member in tar::Archive::new(GzDecoder::new(std::fs::File::open(packed)?)).entries()? {
        let mut member = member?;
        let file = name(&member.path()?);
        if remote.files.contains(&file) {
            write_atomically(&folder.join(file), |out| Ok(io::copy(&mut member, out).map(drop)?))?;
        }
    }
    Ok(())
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;
    use crate::data::tests::gzip;
    use crate::progress::Silent;
    use std::io::{BufRead, BufReader};
    use std::net::TcpListener;
    use std::sync::Mutex;
    use std::thread::{JoinHandle, spawn};

    /// Answers one request with each body, under a claimed length. Returns its address, and on
    /// joining the requests' first lines.
    pub fn serve(replies: Vec<(usize, Vec<u8>)>) -> (String, JoinHandle<Vec<String>>) {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = format!("http://{}", listener.local_addr().unwrap());
        let answer = move |(length, body): (usize, Vec<u8>)| {
            let (mut stream, _) = listener.accept().unwrap();
            let lines = BufReader::new(&stream).lines().map(|line| line.unwrap());
            let request: Vec<String> = lines.take_while(|line| !line.is_empty()).collect();
            let head = format!("HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {length}");
            stream.write_all(&[head.as_bytes(), b"\r\n\r\n", &body].concat()).unwrap();
            request[0].clone()
        };
        (address, spawn(move || replies.into_iter().map(answer).collect()))
    }

    #[derive(Default)]
    struct Steps(Mutex<Vec<(u64, u64)>>);

    impl Progress for Steps {
        fn advance(&self, _task: &str, done: u64, total: u64) {
            self.0.lock().unwrap().push((done, total));
        }
    }

    #[test]
    fn only_an_intact_file_is_kept_and_it_is_fetched_once() {
        let (good, wrong) = (gzip(b"digits"), gzip(b"others"));
        let size = good.len();
        let (host, server) =
            serve(vec![(wrong.len(), wrong), (size, good[..9].to_vec()), (size, good)]);
        let (cache, steps) = (tempfile::tempdir().unwrap(), Steps::default());
        let remote =
            Remote { name: "a.gz".into(), checksum: checksum("digits"), files: vec!["a".into()] };
        let fetch = |hosts: &[String]| fetch(&agent(None), hosts, &remote, cache.path(), &steps);
        let hosts = [host.clone(), host];

        assert!(fetch(&hosts[..1]).unwrap_err().to_string().contains("checksum"));
        assert_eq!(cache.path().read_dir().unwrap().count(), 0);
        fetch(&hosts).unwrap();
        assert_eq!(std::fs::read(cache.path().join("a")).unwrap(), b"digits");
        assert_eq!(steps.0.lock().unwrap().last(), Some(&(size as u64, size as u64)));
        assert_eq!(server.join().unwrap(), ["GET /a.gz HTTP/1.1"; 3]);
        fetch(&[]).unwrap();
    }

    #[test]
    fn an_archive_gives_up_only_the_files_that_are_expected() {
        let mut archive = tar::Builder::new(Vec::new());
        for name in ["set/a", "set/readme", "set/b"] {
            let mut header = tar::Header::new_gnu();
            header.set_size(name.len() as u64);
            archive.append_data(&mut header, name, name.as_bytes()).unwrap();
        }
        let packed = gzip(&archive.into_inner().unwrap());
        let files = vec!["a".into(), "b".into()];
        let remote = Remote { name: "set.tar.gz".into(), checksum: checksum(&packed), files };
        let (cache, (host, _)) =
            (tempfile::tempdir().unwrap(), serve(vec![(packed.len(), packed)]));
        fetch(&agent(None), &[host], &remote, cache.path(), &Silent).unwrap();
        assert_eq!(cache.path().read_dir().unwrap().count(), 2);
        assert_eq!(std::fs::read(cache.path().join("b")).unwrap(), b"set/b");
    }
}
