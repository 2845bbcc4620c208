//! A remote cache on S3 and compatibles, GCS, Azure or a shared folder.
//!
//! A store that is slow, dead or refusing costs one warning and a bounded wait: after its first
//! fault it is not asked again in that run. Nothing starts, tokio included, until it is first needed.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use object_store::aws::AmazonS3Builder;
use object_store::azure::MicrosoftAzureBuilder;
use object_store::gcp::GoogleCloudStorageBuilder;
use object_store::local::LocalFileSystem;
use object_store::path::Path;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig};
use tokio::runtime::Runtime;
use url::Url;

use crate::Remote;

/// How long one request may wait, before the time allowed for its bytes.
const REQUEST_PATIENCE: Duration = Duration::from_secs(5);
/// How far all the requests of a run together may exceed [`NORMAL_LATENCY`].
const RUN_PATIENCE: Duration = Duration::from_secs(10);
const NORMAL_LATENCY: Duration = Duration::from_millis(300);
/// The slowest transfer worth waiting for.
const BYTES_PER_SECOND: f64 = 2e6;
/// No entry is this large, so it bounds what a wrong answer can cost.
const LARGEST_DOWNLOAD: u64 = 4 << 30;

pub struct RemoteStore {
    url: Url,
    service: Service,
    is_writable: bool,
    connection: OnceLock<Result<Connection, String>>,
    patience: Mutex<Duration>,
    has_failed: AtomicBool,
    /// Whether a read was denied, and whether any request was granted.
    was_denied: AtomicBool,
    was_granted: AtomicBool,
    warn: Box<dyn Fn(String) + Send + Sync>,
}

#[derive(Clone, Copy)]
enum Service {
    S3,
    Google,
    Azure,
    Folder,
}

#[derive(Clone, Copy)]
enum Method {
    Get,
    Head,
    Put,
}

struct Connection {
    runtime: Runtime,
    store: Box<dyn ObjectStore>,
    prefix: Path,
}

impl RemoteStore {
    /// Checks the URL, and no more. The error names the cause and the remedy.
    pub fn new(url: &str, is_writable: bool, warn: impl Fn(String) + Send + Sync + 'static) -> Result<Self, String> {
        let unsupported = || {
            "--remote-cache needs a URL like s3://BUCKET/PREFIX, gs://BUCKET/PREFIX, az://CONTAINER/PREFIX or \
             file:///FOLDER"
                .to_owned()
        };
        let url = Url::parse(url).map_err(|_| unsupported())?;
        let service = match url.scheme() {
            "file" if url.to_file_path().is_ok() => Service::Folder,
            _ if !url.has_host() || url.password().is_some() => return Err(unsupported()),
            "s3" | "s3a" => Service::S3,
            "gs" => Service::Google,
            "az" | "azure" | "abfs" | "abfss" => Service::Azure,
            _ => return Err(unsupported()),
        };
        Ok(Self {
            url,
            service,
            is_writable,
            connection: OnceLock::new(),
            patience: Mutex::new(RUN_PATIENCE),
            has_failed: AtomicBool::new(false),
            was_denied: AtomicBool::new(false),
            was_granted: AtomicBool::new(false),
            warn: Box::new(warn),
        })
    }

    /// Credentials and endpoints come from each service's usual environment variables.
    fn connect(&self) -> Result<Connection, Box<dyn std::error::Error>> {
        // It fails only if the program has already chosen a provider.
        #[expect(deprecated, reason = "ring lacks post-quantum key exchange, but aws-lc would add minutes to a build")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let retry = RetryConfig { max_retries: 2, retry_timeout: REQUEST_PATIENCE, ..RetryConfig::default() };
        // Deadlines are set per request, by size; the client's own would cut large transfers short.
        let timeout = ClientConfigKey::Timeout;
        let never = "1h";
        let url = self.url.as_str();
        let store: Box<dyn ObjectStore> = match self.service {
            Service::S3 => {
                let builder = AmazonS3Builder::from_env().with_url(url).with_retry(retry);
                Box::new(builder.with_config(object_store::aws::AmazonS3ConfigKey::Client(timeout), never).build()?)
            }
            Service::Google => {
                let builder = GoogleCloudStorageBuilder::from_env().with_url(url).with_retry(retry);
                Box::new(builder.with_config(object_store::gcp::GoogleConfigKey::Client(timeout), never).build()?)
            }
            Service::Azure => {
                let builder = MicrosoftAzureBuilder::from_env().with_url(url).with_retry(retry);
                Box::new(builder.with_config(object_store::azure::AzureConfigKey::Client(timeout), never).build()?)
            }
            Service::Folder => Box::new(LocalFileSystem::new()),
        };
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build()?;
        Ok(Connection { runtime, store, prefix: Path::from_url_path(self.url.path())? })
    }

    /// Makes one request that moves about `bytes` bytes. `None` if the object is absent or the store has failed.
    fn request<T>(
        &self,
        name: &str,
        method: Method,
        bytes: u64,
        send: impl AsyncFnOnce(&dyn ObjectStore, &Path) -> object_store::Result<T>,
    ) -> Option<T> {
        if self.has_failed.load(Ordering::Relaxed) {
            return None;
        }
        let connection = self.connection.get_or_init(|| self.connect().map_err(|error| error.to_string()));
        let Connection { runtime, store, prefix } = connection.as_ref().inspect_err(|cause| self.fail(cause)).ok()?;
        let path: Path = prefix.parts().chain(Path::from(name).parts()).collect();

        let transfer = Duration::from_secs_f64(bytes as f64 / BYTES_PER_SECOND);
        let patience = || self.patience.lock().unwrap_or_else(PoisonError::into_inner);
        let deadline = transfer + REQUEST_PATIENCE.min(*patience() + NORMAL_LATENCY);
        let started = Instant::now();
        let answer = runtime.block_on(async { tokio::time::timeout(deadline, send(&**store, &path)).await });
        let mut left = patience();
        *left = left.saturating_sub(started.elapsed().saturating_sub(transfer + NORMAL_LATENCY));
        match answer {
            Ok(Ok(value)) => {
                self.was_granted.store(true, Ordering::Relaxed);
                return Some(value);
            }
            Ok(Err(error)) if self.may_hide_an_absent_key(method, &error) => {
                self.was_denied.store(true, Ordering::Relaxed)
            }
            Ok(Err(error)) if is_absent(&error) => {}
            Ok(Err(error)) => self.fail(&error.to_string()),
            Err(_) => self.fail("it is too slow to answer"),
        }
        None
    }

    /// S3 denies a missing key to a caller that may not list the bucket. Bad credentials get the same status with
    /// another code, which the answer to a HEAD lacks; the write that follows it shows them.
    fn may_hide_an_absent_key(&self, method: Method, error: &object_store::Error) -> bool {
        let is_denied = matches!((self.service, error), (Service::S3, object_store::Error::PermissionDenied { .. }));
        match method {
            Method::Get => is_denied && error.to_string().contains("<Code>AccessDenied</Code>"),
            Method::Head => is_denied,
            Method::Put => false,
        }
    }

    fn fail(&self, cause: &str) {
        if !self.has_failed.swap(true, Ordering::Relaxed) {
            // An object's name is long and says nothing, and the store's own words come after it.
            let words =
                cause.split_whitespace().map(|word| word.split_once("probe-v1/").map_or(word, |(start, _)| start));
            let cause: String = words.collect::<Vec<_>>().join(" ").chars().take(400).collect();
            (self.warn)(format!("the remote cache {} is left out of this run: {cause}", self.url));
        }
    }
}

/// A missing bucket is also "not found", but that is a mistake worth a warning.
fn is_absent(error: &object_store::Error) -> bool {
    let names_container = |text: String| text.contains("NoSuchBucket") || text.contains("ContainerNotFound");
    matches!(error, object_store::Error::NotFound { .. }) && !names_container(error.to_string())
}

impl Remote for RemoteStore {
    fn get(&self, name: &str) -> Option<Vec<u8>> {
        let response = self.request(name, Method::Get, 0, async |store, path| store.get(path).await)?;
        let size = Some(response.meta.size).filter(|&size| size <= LARGEST_DOWNLOAD)?;
        self.request(name, Method::Get, size, async |_, _| response.bytes().await).map(Vec::from)
    }

    fn is_writable(&self) -> bool {
        self.is_writable && !self.has_failed.load(Ordering::Relaxed)
    }

    fn contains(&self, name: &str) -> bool {
        self.request(name, Method::Head, 0, async |store, path| store.head(path).await).is_some()
    }

    fn put(&self, name: &str, bytes: Vec<u8>) {
        if self.is_writable {
            self.request(name, Method::Put, bytes.len() as u64, async |store, path| {
                store.put(path, bytes.into()).await
            });
        }
    }

    fn finish(&self) {
        let is_in_doubt = self.was_denied.load(Ordering::Relaxed) && !self.has_failed.load(Ordering::Relaxed);
        // The swap keeps this to one warning.
        if is_in_doubt && !self.was_granted.swap(true, Ordering::Relaxed) {
            (self.warn)(format!(
                "every read from {} was denied: either nothing is cached there yet, or these credentials lack \
                 s3:GetObject; allow s3:ListBucket too, and a missing key will say so",
                self.url
            ));
        }
    }
}

impl Drop for RemoteStore {
    /// A request that timed out may still block a thread, and the run must not wait for it.
    fn drop(&mut self) {
        if let Some(Ok(connection)) = self.connection.take() {
            connection.runtime.shutdown_background();
        }
    }
}
