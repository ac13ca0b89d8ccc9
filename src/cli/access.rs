//! Who may open a file: a result that replaces an earlier one lets in nobody whom that one kept out.
//!
//! If it cannot have the earlier file's group, people move between the group and the others. Then each of those two
//! gets only the rights that both had.

use std::fs::{File, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};

const GROUP_BITS: u32 = 0o070;
const OTHER_BITS: u32 = 0o007;

/// Gives `file` the group, access control list and mode of `earlier`.
pub fn copy(earlier: &File, file: &File) -> io::Result<()> {
    let wanted = earlier.metadata()?;
    // Only the group's members may give a file to it; for others it is theirs, as any new file would be.
    let _ = fchown(file, None, Some(wanted.gid()));
    let is_regrouped = file.metadata()?.gid() != wanted.gid();
    let owners_mode = wanted.mode() & !(GROUP_BITS | OTHER_BITS);
    let mode = match copy_list(earlier, file, is_regrouped) {
        // Setting a list sets these bits.
        Ok(true) => owners_mode | file.metadata()?.mode() & (GROUP_BITS | OTHER_BITS),
        Ok(false) if is_regrouped => owners_mode | ((wanted.mode() >> 3 & wanted.mode() & OTHER_BITS) * 0o011),
        Ok(false) => wanted.mode(),
        // The list may have kept somebody out.
        Err(_) => owners_mode,
    };
    // FAT and SMB mounts give every file one mode, and may refuse even to set that.
    if file.metadata()?.mode() != mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

/// Returns whether there is a list.
#[cfg(target_os = "linux")]
fn copy_list(earlier: &File, file: &File, is_regrouped: bool) -> rustix::io::Result<bool> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};

    const NAME: &str = "system.posix_acl_access";
    const ATTRIBUTE_BYTES_MAX: usize = 64 << 10;
    let mut list = vec![0; ATTRIBUTE_BYTES_MAX];
    match fgetxattr(earlier, NAME, &mut list[..]) {
        Ok(bytes) => {
            if is_regrouped {
                level_group_and_others(&mut list[..bytes]);
            }
            fsetxattr(file, NAME, &list[..bytes], XattrFlags::empty()).map(|()| true)
        }
        // A new file inherits its folder's default list.
        Err(_) if fgetxattr(file, NAME, &mut list[..]).is_ok() => fremovexattr(file, NAME).map(|()| false),
        Err(_) => Ok(false),
    }
}

/// A list is four bytes of version, then entries of a tag, rights and an id, each with its low byte first.
#[cfg(target_os = "linux")]
fn level_group_and_others(list: &mut [u8]) {
    const GROUP: u8 = 0x04;
    const MASK: u8 = 0x10;
    const OTHERS: u8 = 0x20;
    let entries = list.get_mut(4..).unwrap_or_default().as_chunks_mut::<8>().0;
    let limits = entries.iter().filter(|entry| matches!(entry[0], GROUP | MASK | OTHERS));
    let shared = limits.fold(0o7, |shared, entry| shared & entry[2]);
    entries.iter_mut().filter(|entry| matches!(entry[0], GROUP | OTHERS)).for_each(|entry| entry[2] = shared);
}

#[cfg(not(target_os = "linux"))]
fn copy_list(_: &File, _: &File, _: bool) -> rustix::io::Result<bool> {
    Ok(false)
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    #[test]
    fn a_change_of_group_leaves_named_users_their_rights() {
        let list = |group: u8, others: u8| {
            let entries = [(1, 6), (2, 6), (4, group), (16, 6), (32, others)];
            let entries = entries.into_iter().flat_map(|(tag, rights)| [tag, 0, rights, 0, 9, 0, 0, 0]);
            Vec::from_iter([2, 0, 0, 0].into_iter().chain(entries))
        };
        for (group, others, shared) in [(6, 0, 0), (0, 4, 0), (6, 4, 4), (7, 7, 6)] {
            let mut levelled = list(group, others);
            super::level_group_and_others(&mut levelled);
            assert_eq!(levelled, list(shared, shared));
        }
    }
}
