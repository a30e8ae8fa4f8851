#include "kernel/kernel.hpp"

#include <llvm-c/Core.h>
#include <llvm-c/Error.h>
#include <llvm-c/LLJIT.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>

#include <algorithm>
#include <bit>
#include <mutex>
#include <stdexcept>

#include "kernel/emit.hpp"
#include "kernel/maths.hpp"

namespace uq::kernel {
namespace {

void throw_if(LLVMErrorRef error) {
  if (error == nullptr) return;
  const std::unique_ptr<char, decltype(&LLVMDisposeErrorMessage)> text(LLVMGetErrorMessage(error),
                                                                       LLVMDisposeErrorMessage);
  throw std::runtime_error(std::string("LLVM could not compile the model: ") + text.get());
}

LLVMTargetMachineRef make_machine(const Target& target) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNativeTarget();
    LLVMInitializeNativeAsmPrinter();
  });
  const std::unique_ptr<char, decltype(&LLVMDisposeMessage)> triple(LLVMGetDefaultTargetTriple(),
                                                                    LLVMDisposeMessage);
  LLVMTargetRef family = nullptr;
  if (LLVMGetTargetFromTriple(triple.get(), &family, nullptr) != 0) {
    throw std::runtime_error("LLVM has no back end for this processor");
  }
  return LLVMCreateTargetMachine(family, triple.get(), target.cpu.c_str(), target.features.c_str(),
                                 LLVMCodeGenLevelLess, LLVMRelocPIC, LLVMCodeModelSmall);
}

/// Spells out every function, and drops stores that change nothing.
void prepare(Source& source, expr::Rewriter& inlined) {
  // A variable that is stored or poked as it is must be read before something else overwrites it.
  const auto lower = [&](expr::Expr& x) {
    x = inlined(x);
    if (x.op() == expr::Op::variable) x = x.graph->make(expr::Op::copy, {x});
  };
  std::erase_if(source.stores, [](const Store& store) { return store.variable.same(store.value); });
  for (Store& store : source.stores) lower(store.value);
  for (Poke& poke : source.pokes) {
    for (expr::Expr* part : {&poke.when, &poke.address, &poke.value}) lower(*part);
  }
  if (!source.signal.empty()) lower(source.signal);
}

}  // namespace

struct Library::Code {
  explicit Code(const Target& target) {
    LLVMOrcLLJITBuilderRef builder = LLVMOrcCreateLLJITBuilder();
    LLVMOrcLLJITBuilderSetJITTargetMachineBuilder(
        builder, LLVMOrcJITTargetMachineBuilderCreateFromTargetMachine(make_machine(target)));
    throw_if(LLVMOrcCreateLLJIT(&jit, builder));
  }
  ~Code() { LLVMConsumeError(LLVMOrcDisposeLLJIT(jit)); }
  Code(const Code&) = delete;
  Code& operator=(const Code&) = delete;

  LLVMOrcLLJITRef jit = nullptr;
};

Library::Library(expr::Graph& graph, std::vector<Source> sources, const Target& target)
    : code_(std::make_unique<Code>(target)) {
  LLVMOrcThreadSafeContextRef context = LLVMOrcCreateNewThreadSafeContext();
  LLVMModuleRef module = LLVMModuleCreateWithNameInContext("uq", LLVMOrcThreadSafeContextGetContext(context));
  LLVMSetDataLayout(module, LLVMOrcLLJITGetDataLayoutStr(code_->jit));
  expr::Rewriter inlined = inline_maths(target);
  const auto name = [](std::size_t i) { return "kernel" + std::to_string(i); };
  for (std::size_t i = 0; i < sources.size(); ++i) {
    prepare(sources[i], inlined);
    const Schedule loops = schedule(graph, sources[i]);
    slots_ = std::max(slots_, loops.slots);
    emit(module, name(i), sources[i], loops, target);
  }
  LLVMOrcThreadSafeModuleRef shared = LLVMOrcCreateNewThreadSafeModule(module, context);
  LLVMOrcDisposeThreadSafeContext(context);
  throw_if(LLVMOrcLLJITAddLLVMIRModule(code_->jit, LLVMOrcLLJITGetMainJITDylib(code_->jit), shared));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    LLVMOrcExecutorAddress found = 0;
    throw_if(LLVMOrcLLJITLookup(code_->jit, &found, name(i).c_str()));
    functions_.push_back(std::bit_cast<Function>(found));
  }
}

Library::~Library() = default;

}  // namespace uq::kernel
