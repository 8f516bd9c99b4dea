//! The command line of `scripts/bench`.

use std::path::{self, PathBuf};

use rjvm_driver::{Result, Vm};

const USAGE: &str = "\
Usage: scripts/bench [OPTIONS] [GROUP | CASE | GROUP/CASE]...

  --runs N          pairs of runs for each case (default 3)
  --apps            include the applications in runtime-tests/apps
  --starts          first and later runs side by side, also against HotSpot after a training run
  --rjvm OPTION     pass an option to rjvm; repeatable
  --hotspot OPTION  pass an option to HotSpot; repeatable
  --both OPTION     pass an option to both
  --vm PATH         the rjvm to measure (default target/release/rjvm)
  --chart FILE      draw the ratios as SVG
  --packages        only print the Debian packages that the chosen cases need";

pub struct Options {
    pub names: Vec<String>,
    pub runs: usize,
    pub include_apps: bool,
    pub starts: bool,
    pub rjvm: Vm,
    pub hotspot_options: Vec<String>,
    pub chart: Option<PathBuf>,
    pub list_packages: bool,
}

impl Options {
    pub fn parse(mut arguments: impl Iterator<Item = String>) -> Result<Options> {
        let program = crate::repository().join("target/release/rjvm");
        let mut options = Options {
            names: Vec::new(),
            runs: 3,
            include_apps: false,
            starts: false,
            // The cases' own limits are for the default mode.
            rjvm: Vm { program, options: Vec::new(), patience: 10 },
            hotspot_options: Vec::new(),
            chart: None,
            list_packages: false,
        };
        while let Some(argument) = arguments.next() {
            let mut value = || arguments.next().ok_or_else(|| format!("{argument} needs a value"));
            match argument.as_str() {
                "--runs" => {
                    let runs = value()?.parse().ok().filter(|&runs| runs > 0);
                    options.runs = runs.ok_or("--runs needs a positive number")?;
                }
                "--apps" => options.include_apps = true,
                "--starts" => options.starts = true,
                "--rjvm" => options.rjvm.options.push(value()?),
                "--hotspot" => options.hotspot_options.push(value()?),
                "--both" => {
                    let option = value()?;
                    options.rjvm.options.push(option.clone());
                    options.hotspot_options.push(option);
                }
                "--vm" => options.rjvm.program = path::absolute(value()?)?,
                "--chart" => options.chart = Some(value()?.into()),
                "--packages" => options.list_packages = true,
                option if option.starts_with('-') => return Err(USAGE.into()),
                _ => options.names.push(argument),
            }
        }
        Ok(options)
    }
}
