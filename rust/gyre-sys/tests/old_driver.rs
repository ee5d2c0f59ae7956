//! A process keeps the first driver that it loads, so this test has one to itself.

use std::ffi::{c_char, c_int, c_void};

use gyre_sys::{Device, DeviceOptions, ErrorKind, c_text};

unsafe extern "C" {
    fn dlopen(path: *const c_char, flags: c_int) -> *mut c_void;
}

#[test]
fn an_old_driver_is_an_error_and_the_process_lives() {
    const RTLD_NOW: c_int = 2;
    let build = env!("GYRE_LIB_DIR");
    let driver = c_text(&format!("{build}/boundary/libcuda.so.1")).unwrap();
    assert!(!unsafe { dlopen(driver.as_ptr(), RTLD_NOW) }.is_null(), "build `mock_driver` first");
    let cache = std::fs::read_to_string(format!("{build}/CMakeCache.txt")).unwrap();
    let lacks_cuda = cache.lines().any(|it| it.starts_with("GYRE_NVCC:") && it.ends_with("=OFF"));
    let reason = if lacks_cuda { "without a CUDA toolkit" } else { "11.4, and this build needs 1" };

    let gpu = DeviceOptions { choice: "gpu".into(), ..Default::default() };
    let error = Device::open(&gpu).unwrap_err();
    assert_eq!(error.kind, ErrorKind::Device);
    assert!(error.message.contains(reason), "{error}");

    let device = Device::open(&DeviceOptions::default()).unwrap();
    assert_eq!(device.name(), "cpu");
    assert!(device.notes()[0].contains(reason), "{:?}", device.notes());
}
