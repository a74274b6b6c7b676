/* A plug-in for qemu 7 that prints how many instructions `net_run` and all that it calls have executed. Debian has no
 * header for it. */
#include <inttypes.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

struct block;
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t id, void (*translated)(uint64_t id, struct block* block));
void qemu_plugin_register_vcpu_tb_exec_cb(struct block* block, void (*executed)(unsigned cpu, void* data), int flags,
                                          uintptr_t data);
void qemu_plugin_register_atexit_cb(uint64_t id, void (*ended)(uint64_t id, void* data), void* data);
size_t qemu_plugin_tb_n_insns(const struct block* block);
void* qemu_plugin_tb_get_insn(const struct block* block, size_t index);
const char* qemu_plugin_insn_symbol(const void* instruction);

int qemu_plugin_version = 1;

static uint64_t count;
static bool is_within;

static void add(unsigned cpu, void* length) {
  (void)cpu;
  if (is_within) count += (uintptr_t)length;
}

static void enter(unsigned cpu, void* length) {
  is_within = true;
  add(cpu, length);
}

static void leave(unsigned cpu, void* length) {
  is_within = false;
  add(cpu, length);
}

static void translate(uint64_t id, struct block* block) {
  (void)id;
  const char* symbol = qemu_plugin_insn_symbol(qemu_plugin_tb_get_insn(block, 0));
  const bool enters = symbol && strcmp(symbol, "net_run") == 0, leaves = symbol && strcmp(symbol, "run_once") == 0;
  qemu_plugin_register_vcpu_tb_exec_cb(block, enters ? enter : leaves ? leave : add, 0, qemu_plugin_tb_n_insns(block));
}

static void report(uint64_t id, void* data) {
  (void)id, (void)data;
  fprintf(stderr, "%" PRIu64 " instructions\n", count);
}

int qemu_plugin_install(uint64_t id, const void* info, int argc, char** argv) {
  (void)info, (void)argc, (void)argv;
  qemu_plugin_register_vcpu_tb_trans_cb(id, translate);
  qemu_plugin_register_atexit_cb(id, report, NULL);
  return 0;
}
