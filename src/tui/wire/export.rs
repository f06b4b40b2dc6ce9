//! Writes frames to a file, in the format of `--trace`.

use std::{
    fs::File,
    io::{self, ErrorKind},
    path::Path,
};

use crate::{
    client::{Sighting, Trace},
    text::counted,
    tui::kit::{Context, Sighted, Task},
};

#[derive(Default)]
pub struct Export {
    frames: Vec<Sighted>,
    naming: Task<String>,
    writing: Task<(String, io::Result<usize>)>,
}

impl Export {
    pub fn start(&mut self, frames: Vec<Sighted>, cx: &mut Context) {
        let free = (1..).map(|number| format!("trace-{number}.jsonl")).find(|name| !Path::new(name).exists());
        self.naming = cx.ask(format!("Write {} to", counted(frames.len(), "frame")), free.unwrap_or_default());
        self.frames = frames;
    }

    pub fn update(&mut self, cx: &mut Context) {
        if let Some(name) = self.naming.take() {
            let (frames, server) = (std::mem::take(&mut self.frames), cx.target.label.clone());
            self.writing = cx.compute(async move || {
                let written = write(Path::new(&name), server, &frames);
                (name, written)
            });
        } else if !self.naming.is_pending() {
            self.frames = Vec::new();
        }
        match self.writing.take() {
            Some((name, Ok(count))) => cx.say(format!("Wrote {} to {name}", counted(count, "frame"))),
            Some((name, Err(why))) if why.kind() == ErrorKind::AlreadyExists => {
                cx.complain(format!("{name} exists and was left alone. Choose another name."));
            }
            Some((name, Err(why))) => cx.complain(format!("Cannot write {name}: {why}")),
            None => {}
        }
    }
}

fn write(path: &Path, server: String, frames: &[Sighted]) -> io::Result<usize> {
    File::create_new(path)?;
    let trace = Trace::create(path)?;
    let observe = trace.observer(server);
    for Sighted { connection, revision, frame } in frames {
        observe(&Sighting { connection: *connection, revision: *revision, frame });
    }
    trace.problem().map_or(Ok(frames.len()), |problem| Err(io::Error::other(problem)))
}
