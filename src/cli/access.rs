//! Who may open a file: a result that replaces an earlier one lets in nobody whom that one kept out.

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
    let mut mode = wanted.mode();
    if file.metadata()?.gid() != wanted.gid() {
        // To the earlier file, this group's members were among the others.
        mode &= !GROUP_BITS | (mode & OTHER_BITS) << 3;
    }
    // With a list, the group's bits are the most that any entry grants. Without it they would be the group's own.
    if copy_list(earlier, file).is_err() {
        mode &= !GROUP_BITS;
    }
    // FAT and SMB mounts give every file one mode, and may refuse even to set that.
    if file.metadata()?.mode() != mode {
        file.set_permissions(Permissions::from_mode(mode))?;
    }
    Ok(())
}

#[cfg(target_os = "linux")]
fn copy_list(earlier: &File, file: &File) -> rustix::io::Result<()> {
    use rustix::fs::{XattrFlags, fgetxattr, fremovexattr, fsetxattr};

    const NAME: &str = "system.posix_acl_access";
    const ATTRIBUTE_BYTES_MAX: usize = 64 << 10;
    let mut list = vec![0; ATTRIBUTE_BYTES_MAX];
    match fgetxattr(earlier, NAME, &mut list[..]) {
        Ok(bytes) => fsetxattr(file, NAME, &list[..bytes], XattrFlags::empty()),
        // A new file inherits its folder's default list.
        Err(_) if fgetxattr(file, NAME, &mut list[..]).is_ok() => fremovexattr(file, NAME),
        Err(_) => Ok(()),
    }
}

#[cfg(not(target_os = "linux"))]
fn copy_list(_: &File, _: &File) -> rustix::io::Result<()> {
    Ok(())
}
