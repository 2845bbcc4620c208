//! The shared cache. Every S3 run here has explicit credentials and a loopback endpoint.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use crate::support::{Ran, Sandbox, files_under, with_each_indexer};

const FILES: &str = "-- a/tsconfig.json\n{ \"compilerOptions\": { \"lib\": [\"es5\"] } }\n-- a/a.ts\nexport const a = 1\n-- b/tsconfig.json\n{ \"extends\": \"../a/tsconfig\" }\n-- b/b.ts\nexport const b = 2";

/// One CI job: it starts with no local state.
fn job(repo: &Sandbox, url: &str, endpoint: &str, key: &str, arguments: &str) -> Ran {
    let _ = std::fs::remove_dir_all(repo.root.join(".probe"));
    let mut command = repo.command(&format!("run --format json --remote-cache {url} {arguments}"));
    let credentials =
        [("AWS_ACCESS_KEY_ID", "probe"), ("AWS_SECRET_ACCESS_KEY", "probe-secret"), ("AWS_REGION", "us-east-1")];
    Ran::of(
        command
            .envs(credentials)
            .env("AWS_ENDPOINT", endpoint)
            .env("AWS_ALLOW_HTTP", "true")
            .env("PROBE_CACHE_SIGNING_KEY", key),
    )
    .ok()
}

fn shards_then_hits(repo: &Sandbox, url: &str, endpoint: &str) {
    let run = |key: &str, arguments: &str| {
        let ran = job(repo, url, endpoint, key, arguments);
        assert!(!ran.stderr().contains("remote cache"), "{}", ran.stderr());
        ran.report()
    };
    for _read_only in 0..2 {
        assert_eq!(run("key", "--probe import-graph").misses(), ["import-graph"]);
    }
    assert_eq!(run("key", "--probe scip-index --remote-write --shard 1/2").units("scip-index"), [1, 0]);
    assert_eq!(run("key", "--probe scip-index --remote-write --shard 2/2").units("scip-index"), [1, 1]);
    assert_eq!(run("key", "--probe scip-index --remote-write --strict").units("scip-index"), [0, 2]);
    let assembled = repo.outputs(".probe");
    assert_eq!((run("key", "--probe scip-index").misses(), repo.outputs(".probe")), (vec![], assembled));
    assert_eq!(run("another key", "--probe import-graph").misses(), ["import-graph"]);
}

#[test]
fn through_a_shared_folder() {
    for repo in with_each_indexer(FILES) {
        let store = repo.top.join("store");
        let endpoint = "http://127.0.0.1:1";
        let url = format!("file://{}", store.display());
        shards_then_hits(&repo, &url, endpoint);

        for object in files_under(&store.join("probe-v1/packs")) {
            std::fs::write(object, "tampered").unwrap();
        }
        assert_eq!(job(&repo, &url, endpoint, "key", "--probe import-graph").report().misses(), ["import-graph"]);
    }
}

#[test]
fn a_warm_local_cache_fills_an_empty_remote() {
    let repo = Sandbox::new(FILES);
    let url = format!("file://{}/store", repo.top.display());
    repo.run("--probe exports");
    repo.run(&format!("--probe exports --remote-cache {url} --remote-write"));
    assert_eq!(job(&repo, &url, "http://127.0.0.1:1", "", "--probe exports").report().misses(), [""; 0]);
}

#[test]
#[ignore = "needs an S3 server at PROBE_TEST_S3_ENDPOINT"]
fn through_a_real_s3_server() {
    let endpoint = crate::support::needed("PROBE_TEST_S3_ENDPOINT");
    assert!(endpoint.starts_with("http://127.0.0.1:"));
    let repo = Sandbox::new(FILES).with_indexer();
    let prefix = probe_sdk::Digest::of(repo.top.as_os_str().as_encoded_bytes());
    // Soon after it starts, the server can stall for longer than probe waits. Only that is tried again.
    for attempt in 1.. {
        let Err(panic) =
            std::panic::catch_unwind(|| shards_then_hits(&repo, &format!("s3://probe/{prefix}/{attempt}"), &endpoint))
        else {
            return;
        };
        if attempt == 10
            || !panic.downcast_ref::<String>().is_some_and(|message| message.contains("too slow to answer"))
        {
            std::panic::resume_unwind(panic);
        }
    }
}

#[test]
fn a_dead_refusing_or_silent_store_costs_one_warning() {
    let serve = |answer: Option<&'static str>| {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        std::thread::spawn(move || {
            let mut held = Vec::new();
            for mut stream in listener.incoming().take(64).flatten() {
                let _ =
                    stream.read(&mut [0; 4096]).and_then(|_| stream.write_all(answer.unwrap_or_default().as_bytes()));
                held.push(stream);
            }
        });
        address
    };
    let dead = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let repo = Sandbox::new(FILES);
    for address in
        [dead, serve(Some("HTTP/1.1 403 Forbidden\r\nConnection: close\r\nContent-Length: 0\r\n\r\n")), serve(None)]
    {
        let ran = job(
            &repo,
            "s3://probe/x",
            &format!("http://{address}"),
            "",
            "--probe exports,languages --remote-write --strict",
        );
        assert_eq!(ran.says(&["remote cache s3://probe/x is left out"]).stderr().lines().count(), 1);
    }
}

/// An S3 bucket whose policy allows reads and writes but no listing. With `error`, it refuses every request with that code.
fn bucket_without_listing(error: Option<&'static str>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let endpoint = format!("http://{}", listener.local_addr().unwrap());
    std::thread::spawn(move || {
        let mut objects: HashMap<String, Vec<u8>> = HashMap::new();
        for stream in listener.incoming().flatten() {
            let mut reader = BufReader::new(&stream);
            let head: Vec<String> =
                (&mut reader).lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect();
            let Some([method, key, ..]) =
                head.first().and_then(|line| line.split(' ').collect::<Vec<_>>().first_chunk::<3>().copied())
            else {
                continue;
            };
            let length =
                head.iter().find_map(|line| line.to_lowercase().strip_prefix("content-length: ")?.parse().ok());
            let mut sent = vec![0; length.unwrap_or(0)];
            reader.read_exact(&mut sent).unwrap();

            let denial = format!("<Error><Code>{}</Code></Error>", error.unwrap_or("AccessDenied"));
            let (status, body) = match (error, method, objects.get(key)) {
                (None, "PUT", _) => {
                    objects.insert(key.to_owned(), sent);
                    ("200 OK", Vec::new())
                }
                (None, _, Some(object)) => ("200 OK", object.clone()),
                _ => ("403 Forbidden", denial.into_bytes()),
            };
            let head = format!(
                "HTTP/1.1 {status}\r\nConnection: close\r\nETag: \"1\"\r\nLast-Modified: Thu, 01 Jan 2026 00:00:00 GMT\r\n\
                 Content-Length: {}\r\n\r\n",
                body.len()
            );
            let _ = (&stream).write_all(&[head.as_bytes(), if method == "HEAD" { &[] } else { &body }].concat());
        }
    });
    endpoint
}

#[test]
fn a_denied_read_of_a_missing_key_is_a_miss_and_bad_credentials_are_not() {
    let repo = Sandbox::new(FILES);
    let endpoint = bucket_without_listing(None);
    let run = |endpoint: &str, arguments: &str| {
        job(&repo, "s3://probe/x", endpoint, "", &format!("--probe exports{arguments}"))
    };
    run(&endpoint, "").says(&["s3:GetObject", "s3:ListBucket"]);
    assert_eq!(run(&endpoint, " --remote-write").stderr(), "");
    let warm = run(&endpoint, "");
    assert_eq!((warm.report().misses(), warm.stderr().as_str()), (vec![], ""));
    run(&bucket_without_listing(Some("InvalidAccessKeyId")), "").says(&["is left out", "InvalidAccessKeyId"]);
}
