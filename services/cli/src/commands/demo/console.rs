//! Serving the demo's store, and signing the user in to the console.

use std::io::BufRead;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use anamnesis_core::Result;
use anamnesis_memory::Platform;
use anamnesis_memory::jobs::LANES;
use anamnesis_store::{Caller, Role};

use super::clinic::{self, USER};
use super::{Arguments, research};
use crate::commands::serve::bind;
use crate::installation::Installation;

pub fn serve(platform: Platform, installation: &Installation, arguments: &Arguments) -> Result<()> {
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(tracing::Level::WARN).init();
    let listener = bind(&arguments.listen)?;
    let (platform, operator) = (Arc::new(platform), installation.operator());
    let (data, key_file) = (installation.data_folder()?, installation.key_file()?);
    clinic::open(&platform, &operator, &data)?;
    let user = Caller { subject: USER.into(), client: "demo".into(), ..operator.clone() };
    research::start_cohort(&platform, &user)?;
    arguments.jobs.start(&platform, installation, &LANES)?;

    let (server, linking) = (format!("http://{}", listener.local_addr()?), platform.clone());
    let new_link = move || -> Result<String> {
        let link = anamnesis_api::console::link(&linking.store, &operator, &server, USER, &Role::ALL)?;
        say!("Sign in, once, at {link}").map(|()| link)
    };
    say!("Other commands reach it with --data {} --key-file {}", data.display(), key_file.display())?;
    say!("Press Enter for another link, and Ctrl-C to stop and delete the store.")?;
    let link = new_link()?;
    if !arguments.no_open && open::that_detached(link).is_err() {
        say!("No browser could be started: open the link yourself.")?;
    }
    std::thread::spawn(move || {
        std::io::stdin().lock().lines().map_while(Result::ok).try_for_each(|_| new_link().map(drop))
    });
    // Waited for, so that the evaluation's own stores are deleted too.
    let is_stopping = AtomicBool::new(false);
    std::thread::scope(|scope| {
        scope.spawn(|| match research::evaluate(&platform, &user, &is_stopping) {
            Ok(()) => say!("The evaluation runs are ready."),
            Err(error) => say!("The evaluation ended early: {error}"),
        });
        let served = anamnesis_api::serve(platform.clone(), listener);
        is_stopping.store(true, Ordering::Relaxed);
        served
    })
}
