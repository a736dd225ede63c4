//! No output is lost, and none is left half made.

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::{Folder, Run};

fn with_input() -> Folder {
    let folder = Folder::new();
    folder.write("x.txt", "2\n");
    folder
}

fn file_count(folder: &Folder) -> usize {
    fs::read_dir(&folder.0).unwrap().count()
}

fn wait_until(mut is_done: impl FnMut() -> bool) {
    let mut tries = (0..6000).inspect(|_| std::thread::sleep(Duration::from_millis(10)));
    assert!(tries.any(|_| is_done()), "a minute has passed");
}

/// Starts a run that cannot end until its standard output is read, and waits for its draft.
fn stalled(folder: &Folder) -> Child {
    folder.write("x.bin", vec![0x3f; 1 << 20]);
    let before = file_count(folder);
    let mut command = folder.command("eval __sincosf --input x.bin --output s.npy --output -");
    let child = command.stdout(Stdio::piped()).spawn().unwrap();
    wait_until(|| file_count(folder) > before);
    child
}

#[test]
fn a_file_that_the_shell_opened_is_added_to() {
    let folder = with_input();
    folder.write("log", "earlier\n");
    for name in ["/dev/stdout", "/dev/fd/1"] {
        let log = File::options().append(true).open(folder.path("log")).unwrap();
        let mut command = folder.command(&format!("eval rcp --input x.txt --output {name}"));
        Run::of(command.stdout(log)).expect(0, "");
    }
    assert_eq!(folder.read("log"), b"earlier\n0.5\n0.5\n");
}

#[test]
fn a_read_only_file_is_kept() {
    let folder = with_input();
    folder.write("y.txt", "precious");
    fs::set_permissions(folder.path("y.txt"), Permissions::from_mode(0o444)).unwrap();
    folder.run("eval rcp --input x.txt --output y.txt").expect(2, "y.txt: it is read-only");
    assert_eq!(folder.read("y.txt"), b"precious");
}

#[test]
fn a_dangling_link_is_written_through() {
    let folder = with_input();
    symlink("target.txt", folder.path("link")).unwrap();
    symlink("loop", folder.path("loop")).unwrap();
    folder.run("eval rcp --input x.txt --output link").expect(0, "");
    folder.run("eval rcp --input x.txt --output loop").expect(2, "a loop");
    assert!(folder.path("link").is_symlink());
    assert_eq!(folder.read("target.txt"), b"0.5\n");
}

#[test]
fn two_paths_to_one_file_are_refused() {
    let folder = with_input();
    fs::create_dir(folder.path("sub")).unwrap();
    symlink("y", folder.path("link")).unwrap();
    fs::hard_link(folder.path("x.txt"), folder.path("twin")).unwrap();
    for (a, b) in [
        ("y", "sub/../y"),
        ("y", "link"),
        ("x.txt", "twin"),
        ("-", "/dev/stdout"),
        ("y.safetensors:s", "y.safetensors:c"),
    ] {
        let command = format!("eval __sincosf --input x.txt --output {a} --output {b}");
        folder.run(&command).expect(2, "each result needs a file of its own");
    }
    assert_eq!(file_count(&folder), 4);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_under_a_later_file_keeps_an_earlier_one() {
    let folder = with_input();
    folder.write("s.txt", "precious");
    folder
        .run("eval __sincosf --input x.txt --output s.txt --output /dev/full")
        .expect(2, "cannot write /dev/full");
    assert_eq!((folder.read("s.txt"), file_count(&folder)), (b"precious".into(), 2));
}

#[test]
fn a_signal_leaves_no_draft() {
    let folder = Folder::new();
    folder.write("s.npy", "precious");
    let mut child = stalled(&folder);
    let kill = format!("kill -TERM {}", child.id());
    assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
    assert_eq!(child.wait().unwrap().signal(), Some(15));
    assert_eq!((folder.read("s.npy"), file_count(&folder)), (b"precious".into(), 2));
}

#[test]
fn a_closed_pipe_does_not_cut_another_output_short() {
    let folder = Folder::new();
    let mut child = stalled(&folder);
    drop(child.stdout.take());
    assert!(child.wait().unwrap().success());
    assert_eq!(folder.read("s.npy").len(), 128 + (1 << 20));
}

#[test]
fn a_closed_pipe_stops_the_work() {
    let folder = Folder::new();
    // A hole that would take hours to evaluate.
    File::create(folder.path("x.bin")).unwrap().set_len(1 << 40).unwrap();
    let mut child =
        folder.command("eval sin --input x.bin").stdout(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    wait_until(|| child.try_wait().unwrap().is_some());
    assert!(child.wait().unwrap().success());
}
