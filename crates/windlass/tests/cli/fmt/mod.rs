//! `fmt`, beside `tofu fmt`.

use crate::harness::{Folder, Ran};

#[test]
fn files_come_out_as_tofu_writes_them() {
    let untidy = include_str!("untidy.txt");
    for text in [
        untidy,
        &untidy.replace('\n', "\r\n"),
        "\u{feff}e\u{301}=1 # c\nbb = 2\n  \nc=3\n",
        "a=1 ",
        "",
        "x a /* c */ b {}\n",
    ] {
        let [ours, theirs] = [(); 2].map(|()| Folder::new(text));
        assert_eq!(ours.run("fmt").ok().out, theirs.tofu("fmt").ok().out);
        assert_eq!(ours.read("main.tf"), theirs.read("main.tf"));
    }
}

#[test]
fn check_and_diff_report_without_writing() {
    let folder = Folder::new("a=1\n");
    for name in ["sub/x.tfvars", "sub/x.tftest.hcl", ".terraform/x.tf", "x.tf.json"] {
        folder.write(name, "a=1\n");
    }
    assert_eq!(folder.run("fmt -check -recursive").exits(3).out, "main.tf\nsub/x.tftest.hcl\nsub/x.tfvars\n");
    let diff = "main.tf\n--- old/main.tf\n+++ new/main.tf\n@@ -1 +1 @@\n-a=1\n+a = 1\n";
    assert_eq!(folder.run("fmt -diff -write=false").ok().out, diff);
    assert_eq!(Ran::of(folder.command("fmt -"), "b=\"${c}\"\n").ok().out, "b = c\n");
    folder.run("fmt x.tf.json").exits(2).says("must end in");
    assert_eq!(folder.read("main.tf"), "a=1\n");
}

#[test]
fn a_broken_file_is_left_alone_and_the_others_are_formatted() {
    let folder = Folder::new("a=1\nb = [\n");
    folder.write("other.tf", "x /* one */ y {\na=\"${b /* two */}\"\n}\n");
    folder.run("fmt").exits(2).says("main.tf line");
    assert_eq!(folder.read("main.tf"), "a=1\nb = [\n");
    assert_eq!(folder.read("other.tf"), "x /* one */ \"y\" {\n  a = \"${b /* two */}\"\n}\n");
}
