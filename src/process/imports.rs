//! Redirects Node's calls to functions of the C library, by rewriting the table through which it finds them.

use std::ffi::{CStr, c_int, c_void};
use std::io;

const DT_PLTRELSZ: u64 = 2;
const DT_STRTAB: u64 = 5;
const DT_SYMTAB: u64 = 6;
const DT_RELA: u64 = 7;
const DT_RELASZ: u64 = 8;
const DT_JMPREL: u64 = 23;
/// Node and libuv are one object in the official builds, and two in a distribution's.
const NODES_SYMBOLS: [&CStr; 2] = [c"napi_get_version", c"uv_hrtime"];

/// `Elf64_Rela`.
#[repr(C)]
struct Relocation {
    offset: usize,
    info: usize,
    addend: isize,
}

struct Object {
    base: usize,
    headers: &'static [libc::Elf64_Phdr],
}

/// Gives the names that Node was found to call. Other libraries, this one included, keep the real functions.
///
/// # Safety
/// Each replacement must have the signature of the function that it is named for.
pub unsafe fn redirect(replacements: &[(&'static CStr, usize)]) -> io::Result<Vec<&'static CStr>> {
    stay_loaded()?;
    // SAFETY: the names are C strings.
    let symbols = NODES_SYMBOLS.map(|name| unsafe { libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()) } as usize);
    let mut found = Vec::new();
    for object in objects().iter().filter(|object| symbols.iter().any(|&at| object.has(libc::PT_LOAD, at))) {
        for (name, slot) in object.imports() {
            if let Some(&(name, replacement)) = replacements.iter().find(|(wanted, _)| *wanted == name) {
                object.write(slot, replacement)?;
                found.push(name);
            }
        }
    }
    Ok(found)
}

/// Node unloads an addon with the last thread that used it, and would then call into nothing.
fn stay_loaded() -> io::Result<()> {
    // SAFETY: `dladdr` fills `info` in when it succeeds, and the file name that it gives is a C string.
    let is_pinned = unsafe {
        let mut info = std::mem::zeroed();
        libc::dladdr(stay_loaded as *const c_void, &mut info) != 0
            && !libc::dlopen(info.dli_fname, libc::RTLD_LAZY | libc::RTLD_NODELETE).is_null()
    };
    if is_pinned { Ok(()) } else { Err(io::Error::other("the addon cannot be kept loaded")) }
}

fn objects() -> Vec<Object> {
    unsafe extern "C" fn add(info: *mut libc::dl_phdr_info, _size: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and `all` is the vector below.
        unsafe {
            let headers = std::slice::from_raw_parts((*info).dlpi_phdr, (*info).dlpi_phnum.into());
            (*all.cast::<Vec<Object>>()).push(Object { base: (*info).dlpi_addr as usize, headers });
        }
        0
    }
    let mut all = Vec::new();
    // SAFETY: `all` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut all).cast()) };
    all
}

impl Object {
    fn has(&self, segment: u32, address: usize) -> bool {
        let offset = address.wrapping_sub(self.base) as u64;
        self.headers.iter().any(|it| it.p_type == segment && (it.p_vaddr..it.p_vaddr + it.p_memsz).contains(&offset))
    }

    fn dynamic(&self, wanted: u64) -> Option<usize> {
        let header = self.headers.iter().find(|it| it.p_type == libc::PT_DYNAMIC)?;
        let (start, count) = (self.base + header.p_vaddr as usize, header.p_memsz as usize / size_of::<[u64; 2]>());
        // SAFETY: the segment is a loaded array of tags and values.
        let entries = unsafe { std::slice::from_raw_parts(start as *const [u64; 2], count) };
        entries.iter().take_while(|[tag, _]| *tag != 0).find(|[tag, _]| *tag == wanted).map(|it| it[1] as usize)
    }

    /// glibc has added the base already, and musl has not.
    fn table(&self, tag: u64) -> Option<usize> {
        self.dynamic(tag).map(|at| if self.has(libc::PT_LOAD, at) { at } else { self.base + at })
    }

    /// Each name that it takes from elsewhere, with the place that holds its address.
    fn imports(&self) -> Vec<(&CStr, usize)> {
        let (Some(symbols), Some(names)) = (self.table(DT_SYMTAB), self.table(DT_STRTAB)) else { return Vec::new() };
        let tables = [(DT_JMPREL, DT_PLTRELSZ), (DT_RELA, DT_RELASZ)].into_iter();
        let tables = tables.filter_map(|(table, size)| self.table(table).zip(self.dynamic(size)));
        // SAFETY: these tables are loaded and of these sizes, and the loader has followed the same indices.
        unsafe {
            let relocations = tables.flat_map(|(start, size)| {
                std::slice::from_raw_parts(start as *const Relocation, size / size_of::<Relocation>())
            });
            let named = relocations.filter(|it| it.info >> 32 != 0 && it.addend == 0).map(|it| {
                let symbol = &*(symbols as *const libc::Elf64_Sym).add(it.info >> 32);
                (CStr::from_ptr((names + symbol.st_name as usize) as *const _), self.base + it.offset)
            });
            named.collect()
        }
    }

    /// The page stays writable, since part of it may have been.
    fn write(&self, slot: usize, address: usize) -> io::Result<()> {
        // SAFETY: the slot is an aligned word of data in this object, which other threads only read.
        unsafe {
            let size = libc::sysconf(libc::_SC_PAGESIZE) as usize;
            if libc::mprotect((slot / size * size) as *mut c_void, size, libc::PROT_READ | libc::PROT_WRITE) != 0 {
                return Err(io::Error::last_os_error());
            }
            (slot as *mut usize).write_volatile(address);
        }
        Ok(())
    }
}
