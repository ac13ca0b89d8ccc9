//! gzip, zstd and zip.

use tieout::ErrorKind;

use super::*;

const CSV: &str = "id,amount\n1,2.50\n";

fn zstd(bytes: impl AsRef<[u8]>, window_log: u32) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.window_log(window_log).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(bytes.as_ref()).unwrap();
    encoder.finish().unwrap()
}

#[test]
fn packing_is_known_by_content_and_type_by_the_inner_name() {
    let members = [("in/", &b""[..]), ("__MACOSX/in/._a.csv", b"x"), ("in/a.csv", CSV.as_bytes())];
    for packed in [gzip(CSV), zstd(CSV, 20), zip(&members), gzip(zip(&members)), zip(&[("a.gz", &gzip(CSV))])] {
        assert_eq!(staged("-", packed), CSV);
    }
    assert_eq!(staged("a.NDJSON.GZ", gzip("{\"a\":1}")), "1 n,1\n");
    assert_eq!(staged("a.json.zst", zstd("{\"a\":1}", 20)), "1 n,1\n");
    assert_eq!(staged("a.zip", zip(&[("b.json", b"{\"a\":1}")])), "1 n,1\n");
}

#[test]
fn every_member_and_frame_is_read() {
    assert_eq!(staged("a.gz", [gzip("a"), gzip(""), gzip("\nb\n")].concat()), "a\nb\n");
    let skippable = b"\x50\x2a\x4d\x18\x01\0\0\0x".to_vec();
    assert_eq!(staged("a.zst", [skippable, zstd("a", 20), zstd("\nb\n", 20)].concat()), "a\nb\n");
}

#[test]
fn zeros_may_only_fill_the_last_block_of_a_gzip_file() {
    for zeros in [1, 512, 32 << 10] {
        assert_eq!(staged("a.gz", [gzip(CSV), vec![0; zeros]].concat()), CSV);
    }
    assert_refused("a.gz", [gzip(CSV), vec![0; MIB]].concat(), "zeros stand where data should be");
    assert_refused("a.gz", [gzip(CSV), vec![0; 512], gzip(CSV)].concat(), "zeros stand where data should be");
}

#[test]
fn deflate64_is_read() {
    // One stored block is the same in both methods, so only the method's number has to change in each header.
    let block = [&[1][..], &(CSV.len() as u16).to_le_bytes(), &(!(CSV.len() as u16)).to_le_bytes(), CSV.as_bytes()];
    let mut archive = zip(&[("a.csv", &block.concat())]);
    let mut checksum = flate2::Crc::new();
    checksum.update(CSV.as_bytes());
    let directory = archive.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    for method in [8, directory + 10] {
        assert_eq!(archive[method], 0, "the helper stores its files");
        archive[method] = 9;
        archive[method + 6..][..4].copy_from_slice(&checksum.sum().to_le_bytes());
        archive[method + 14..][..4].copy_from_slice(&(CSV.len() as u32).to_le_bytes());
    }
    assert_eq!(staged("a.zip", archive), CSV);
}

#[test]
fn a_file_cut_short_anywhere_is_refused() {
    let inner = zip(&[("a.csv", CSV.as_bytes())]);
    for packed in [gzip(CSV), zstd(CSV, 20), zip(&[("a.zip", &inner)]), inner] {
        for length in 4..packed.len() {
            assert_refused("a", &packed[..length], "cut short");
        }
    }
}

#[test]
fn a_changed_byte_never_changes_the_text() {
    for packed in [gzip(CSV), zstd(CSV, 20), zip(&[("a.csv", CSV.as_bytes())])] {
        for at in 4..packed.len() {
            let mut damaged = packed.clone();
            damaged[at] ^= 0x11;
            let result = staged_with("a", &damaged, &FileSettings::default());
            assert!(result.as_ref().map_or(true, |(text, _)| text == CSV), "byte {at}: {result:?}");
        }
    }
    assert_refused("a.gz", [gzip(CSV), CSV.into()].concat(), "the gzip stream is damaged");
}

#[test]
fn an_archive_must_hold_one_file() {
    let two = zip(&[("a.csv", b"1"), ("b.csv", b"2")]);
    assert_refused("a.zip", &two, "holds 2 files: \"a.csv\", \"b.csv\"");
    assert_refused("a.zip", replaced(&two, "b.csv", "a.csv"), "several files of the same name");
    assert_refused("a.zip", zip(&[]), "holds no file");
    let names: Vec<String> = (0..3000).map(|number| format!("{number:0200}")).collect();
    let many: Vec<(&str, &[u8])> = names.iter().map(|name| (name.as_str(), &b""[..])).collect();
    assert_refused("a.zip", zip(&many), "thousands of files");
}

#[test]
fn what_cannot_be_unpacked_says_what_to_do() {
    assert_eq!(staged("a.zst", zstd(CSV, 23)), CSV);
    assert_refused("a.zst", zstd(CSV, 24), "the zstd window is larger than the 8 MiB");
    assert_refused("a.gz", (0..5).fold(CSV.into(), |bytes: Vec<u8>, _| gzip(bytes)), "more than 4 times");
    assert_refused("a.xz", b"\xfd7zXZ\0\0", "packed with xz");
    let mut locked = zip(&[("a.csv", b"1")]);
    let directory = memchr::memmem::find(&locked, b"PK\x01\x02").unwrap();
    locked[directory + 8] |= 1;
    assert_refused("a.zip", locked, "has a password");
}

#[test]
fn a_stream_without_end_is_stopped() {
    let cases = [
        ("a.csv.gz", "", "x", "the line is longer"),
        ("a.json.gz", "[", " \n", "white space is longer"),
        ("a.json.gz", "{\"a\":", " ", "the object is longer"),
        ("a.json.gz", "{\"a\":\"", "x", "the object is longer"),
        ("a.json.gz", "{\"a\":1", "1", "the object is longer"),
        ("a.json.gz", "{\"a\":[", "1,", "the object is longer"),
        ("a.json.gz", "{\"a\":", "[", "128 levels"),
        ("a.json.gz", "{", "\"a\":1,", "the object is longer"),
        ("a.csv.gz", "", "\n", "the disk is full"),
        ("a.json.gz", "", "{}", "the disk is full"),
    ];
    for (name, start, repeated, expected) in cases {
        let error = stage_pipe(name, &FileSettings::default(), &mut Disk { room_bytes: 2 * MIB }, |pipe| {
            pipe.write_all(&gzip(start)).unwrap();
            let member = gzip(repeated.repeat(1 << 16));
            while pipe.write_all(&member).is_ok() {}
        });
        let message = error.unwrap_err().to_string();
        assert!(message.contains(expected), "{message:?} lacks {expected:?}");
    }
}

#[test]
fn what_is_packed_within_a_stream_counts_against_the_disk() {
    let refusal = |inner: &[u8]| {
        let job = StageJob {
            path: "a".as_ref(),
            input: file_of(&gzip(inner)),
            settings: &FileSettings::default(),
            memory_bytes: 12 * MIB,
            threads: 1,
            make_temporary: &|| Ok(tempfile::tempfile().unwrap()),
            count_temporary: &|bytes| Err(Error::new(ErrorKind::Failed, format!("no room for {bytes}"))),
        };
        stage(job, &mut Vec::new()).unwrap_err().message().to_owned()
    };
    let archive = zip(&[("a.csv", CSV.as_bytes())]);
    assert_eq!(refusal(&archive), format!("no room for {}", archive.len()));
    assert!(refusal(&gzip("").repeat(1000)).starts_with("no room for"));
}

struct Disk {
    room_bytes: usize,
}

impl Write for Disk {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        let left = self.room_bytes.checked_sub(bytes.len());
        self.room_bytes = left.ok_or_else(|| Error::new(ErrorKind::Failed, "the disk is full"))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
