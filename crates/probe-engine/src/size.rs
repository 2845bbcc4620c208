/// A size such as `500M`, `2GiB` or `1024`. Units are powers of 1024.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct ByteSize(pub u64);

const UNITS: [&str; 5] = ["", "K", "M", "G", "T"];

impl std::str::FromStr for ByteSize {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (number, unit) = text.split_at(text.find(char::is_alphabetic).unwrap_or(text.len()));
        let unit = unit.to_ascii_uppercase();
        let power = UNITS.iter().position(|known| ["", "B", "IB"].iter().any(|end| unit == format!("{known}{end}")));
        match (number.trim().parse::<f64>(), power) {
            (Ok(number), Some(power)) if number >= 0.0 => Ok(Self((number * 1024f64.powi(power as i32)) as u64)),
            _ => Err("write a size like 500M or 2G".to_owned()),
        }
    }
}

impl std::fmt::Display for ByteSize {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (self.0.max(1).ilog2() as usize / 10).min(UNITS.len() - 1) {
            0 => write!(formatter, "{} B", self.0),
            power => write!(formatter, "{:.1} {}iB", self.0 as f64 / 1024f64.powi(power as i32), UNITS[power]),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes_read_and_print() {
        let sizes = ["0", "10kb", "1.5 MiB", "2G"].map(|text| text.parse::<ByteSize>().unwrap().to_string());
        assert_eq!(sizes, ["0 B", "10.0 KiB", "1.5 MiB", "2.0 GiB"]);
        assert!(["", "-1", "5X", "M"].iter().all(|text| text.parse::<ByteSize>().is_err()));
    }
}
