// Preloaded into a peer that has no setting for it, this makes the CPU appear to lack AVX-512. Linux can make
// the CPUID instruction trap for one process; the handler runs it, clears those features and resumes.

#include <asm/prctl.h>
#include <cpuid.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace {

constexpr unsigned extended_features = 7;
constexpr unsigned avx512_in_ebx = bit_AVX512F | bit_AVX512DQ | bit_AVX512IFMA | bit_AVX512CD | bit_AVX512BW |
                                   static_cast<unsigned>(bit_AVX512VL);
constexpr unsigned avx512_in_ecx =
    bit_AVX512VBMI | bit_AVX512VBMI2 | bit_AVX512VNNI | bit_AVX512BITALG | bit_AVX512VPOPCNTDQ;
constexpr unsigned avx512_in_edx = bit_AVX512FP16 | 1U << 8;  // Clang has no name for VP2INTERSECT.

bool allow_cpuid(bool allowed) { return syscall(SYS_arch_prctl, ARCH_SET_CPUID, allowed ? 1 : 0) == 0; }

void answer_cpuid(int /*signal*/, siginfo_t* /*info*/, void* context) {
  greg_t* registers = static_cast<ucontext_t*>(context)->uc_mcontext.gregs;
  const void* instruction = nullptr;
  std::memcpy(static_cast<void*>(&instruction), &registers[REG_RIP], sizeof instruction);
  if (std::memcmp(instruction, "\x0f\xa2", 2) != 0) {
    std::signal(SIGSEGV, SIG_DFL);  // A real fault, which now recurs and ends the process.
    return;
  }
  const auto leaf = static_cast<unsigned>(registers[REG_RAX]);
  const auto subleaf = static_cast<unsigned>(registers[REG_RCX]);
  unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
  allow_cpuid(true);
  __cpuid_count(leaf, subleaf, eax, ebx, ecx, edx);
  allow_cpuid(false);
  if (leaf == extended_features && subleaf == 0) {
    ebx &= ~avx512_in_ebx;
    ecx &= ~avx512_in_ecx;
    edx &= ~avx512_in_edx;
  }
  if (leaf == extended_features && subleaf == 1) eax &= ~bit_AVX512BF16;
  registers[REG_RAX] = eax;
  registers[REG_RBX] = ebx;
  registers[REG_RCX] = ecx;
  registers[REG_RDX] = edx;
  registers[REG_RIP] += 2;
}

[[gnu::constructor]] void hide_avx512() {
  unsetenv("LD_PRELOAD");  // Programs that the peer starts are left alone.
  struct sigaction action{};
  action.sa_sigaction = answer_cpuid;
  action.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &action, nullptr);
  if (!allow_cpuid(false)) {
    std::fputs("The AVX2 tables need a CPU and kernel with 'cpuid_fault' in /proc/cpuinfo.\n", stderr);
    std::_Exit(1);
  }
}

}  // namespace
