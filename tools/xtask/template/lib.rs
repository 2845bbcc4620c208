use probe_sdk::prelude::*;

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Config {
    /// The text to count.
    #[garde(length(min = 1))]
    marker: String,
}

impl Default for Config {
    fn default() -> Self {
        Self { marker: "@deprecated".to_owned() }
    }
}

#[derive(Serialize, Deserialize, JsonSchema, Validate)]
pub struct Slice {
    #[garde(skip)]
    pub count: usize,
}

pub struct MarkerCount;
register!(MarkerCount);

impl Probe for MarkerCount {
    const INFO: ProbeInfo = ProbeInfo::new("marker-count", "a", "How often a marker occurs in the sources");
    type Config = Config;
    type Slice = Slice;

    fn run(cx: &Context, config: &Config) -> Result<Outcome<Slice>, ProbeError> {
        let mut count = 0;
        for file in cx.files(&Select::extensions(["ts", "tsx", "js", "jsx"])) {
            count += cx.read_text(file)?.matches(&config.marker).count();
        }
        Ok(Outcome::new(Slice { count }).summary(format!("{count} found")))
    }
}
