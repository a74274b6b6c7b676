/* A plug-in for qemu 10 that records what cycle_model.py needs. The guest runs its model twice, with a marker before,
 * between and after. The first run gives the number of instructions and warms the simulated caches. In the second, the
 * plug-in counts blocks and misses, and copies evenly spaced samples of the instruction stream.
 *
 * Arguments: output=FILE, l1=BYTES, l2=BYTES. The file has a JSON object on each line. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Version 4 of qemu's interface, whose header no package has. */
struct qemu_plugin_tb;
struct qemu_plugin_insn;
typedef void OnTranslation(uint64_t plugin, struct qemu_plugin_tb* block);
typedef void OnExecution(unsigned cpu, void* user_data);
typedef void OnAccess(unsigned cpu, uint32_t kind, uint64_t address, void* user_data);
typedef void OnSyscall(uint64_t plugin, unsigned cpu, int64_t number, uint64_t a1, uint64_t a2, uint64_t a3,
                       uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8);
void qemu_plugin_register_vcpu_tb_trans_cb(uint64_t plugin, OnTranslation* callback);
void qemu_plugin_register_vcpu_syscall_cb(uint64_t plugin, OnSyscall* callback);
void qemu_plugin_register_vcpu_tb_exec_cb(struct qemu_plugin_tb* block, OnExecution* callback, int flags,
                                          void* user_data);
void qemu_plugin_register_vcpu_mem_cb(struct qemu_plugin_insn* instruction, OnAccess* callback, int flags,
                                      int directions, void* user_data);
size_t qemu_plugin_tb_n_insns(const struct qemu_plugin_tb* block);
uint64_t qemu_plugin_tb_vaddr(const struct qemu_plugin_tb* block);
struct qemu_plugin_insn* qemu_plugin_tb_get_insn(const struct qemu_plugin_tb* block, size_t index);
size_t qemu_plugin_insn_data(const struct qemu_plugin_insn* instruction, void* to, size_t size);
int qemu_plugin_version = 4;

enum { kLoadsAndStores = 3, kLineBytes = 64, kWays = 8, kSamples = 400, kSampleLength = 1000 };
/* The marker is lseek(-1, kMarkerOffset, ...), as in guest.py. */
enum { kLseek = 62, kMarkerOffset = 0x4C4E54 };

typedef struct Block {
  struct Block* older;
  uint64_t address, runs;
  size_t length;
  uint32_t code[];
} Block;

typedef struct {
  uint64_t line, last_use;
} Way;

typedef struct {
  Way* ways;
  uint64_t sets;
} Cache;

static enum { kBefore, kCounting, kSampling, kAfter } phase;
static unsigned marked_cpu;
static FILE* output;
static Block* newest;
static Cache l1, l2;
static uint64_t accesses, l2_misses, instructions, position, samples_done;
static uint32_t sample[kSampleLength];
static size_t sample_length;

static int IsWatched(unsigned cpu) { return (phase == kCounting || phase == kSampling) && cpu == marked_cpu; }

/* On a miss, the line takes the place of the least recently used. */
static int Hits(const Cache* cache, uint64_t line) {
  Way *const set = cache->ways + line % cache->sets * kWays, *victim = set;
  for (Way* way = set; way != set + kWays; ++way) {
    if (way->line == line) {
      way->last_use = accesses;
      return 1;
    }
    if (way->last_use < victim->last_use) victim = way;
  }
  *victim = (Way){line, accesses};
  return 0;
}

static void Access(unsigned cpu, uint32_t kind, uint64_t address, void* user_data) {
  (void)kind, (void)user_data;
  if (!IsWatched(cpu)) return;
  ++accesses;
  if (!Hits(&l1, address / kLineBytes) && !Hits(&l2, address / kLineBytes) && phase == kSampling) ++l2_misses;
}

static void WriteCode(const char* kind, uint64_t address, uint64_t runs, const uint32_t* code, size_t length) {
  fprintf(output, "{\"kind\": \"%s\", \"address\": %" PRIu64 ", \"runs\": %" PRIu64 ", \"code\": [", kind, address,
          runs);
  for (size_t i = 0; i < length; ++i) fprintf(output, "%s%" PRIu32, i > 0 ? "," : "", code[i]);
  fputs("]}\n", output);
}

static void Execute(unsigned cpu, void* user_data) {
  Block* block = user_data;
  if (!IsWatched(cpu)) return;
  if (phase == kCounting) {
    instructions += block->length;
    return;
  }
  ++block->runs;
  const uint64_t start = (2 * samples_done + 1) * instructions / 2 / kSamples;
  for (size_t i = start > position ? start - position : 0; i < block->length; ++i) {
    sample[sample_length++] = block->code[i];
    if (sample_length < kSampleLength) continue;
    WriteCode("sample", block->address, 1, sample, kSampleLength);
    sample_length = 0;
    ++samples_done;
    break;
  }
  position += block->length;
}

static void Translate(uint64_t plugin, struct qemu_plugin_tb* translated) {
  (void)plugin;
  const size_t length = qemu_plugin_tb_n_insns(translated);
  Block* block = malloc(sizeof(Block) + length * sizeof(uint32_t));
  if (!block) abort();
  *block = (Block){.older = newest, .address = qemu_plugin_tb_vaddr(translated), .length = length};
  newest = block;
  qemu_plugin_register_vcpu_tb_exec_cb(translated, Execute, 0, block);
  for (size_t i = 0; i < length; ++i) {
    struct qemu_plugin_insn* instruction = qemu_plugin_tb_get_insn(translated, i);
    qemu_plugin_insn_data(instruction, &block->code[i], sizeof(uint32_t));
    qemu_plugin_register_vcpu_mem_cb(instruction, Access, 0, kLoadsAndStores, NULL);
  }
}

static void Syscall(uint64_t plugin, unsigned cpu, int64_t number, uint64_t file, uint64_t offset, uint64_t a3,
                    uint64_t a4, uint64_t a5, uint64_t a6, uint64_t a7, uint64_t a8) {
  (void)plugin, (void)a3, (void)a4, (void)a5, (void)a6, (void)a7, (void)a8;
  if (number != kLseek || (int32_t)file != -1 || offset != kMarkerOffset) return;
  marked_cpu = cpu;
  if (++phase != kAfter) return;
  for (const Block* block = newest; block; block = block->older) {
    if (block->runs > 0) WriteCode("block", block->address, block->runs, block->code, block->length);
  }
  fprintf(output, "{\"kind\": \"totals\", \"instructions\": %" PRIu64 ", \"l2_misses\": %" PRIu64 "}\n", position,
          l2_misses);
  fclose(output);
}

static Cache MakeCache(const char* bytes) {
  const uint64_t sets = strtoull(bytes, NULL, 10) / kLineBytes / kWays;
  return (Cache){sets > 0 ? calloc(sets * kWays, sizeof(Way)) : NULL, sets};
}

int qemu_plugin_install(uint64_t plugin, const void* info, int count, char** arguments) {
  (void)info;
  for (char** argument = arguments; argument != arguments + count; ++argument) {
    const char* value = strchr(*argument, '=') + 1;
    if (strstr(*argument, "output=") == *argument) output = fopen(value, "w");
    if (strstr(*argument, "l1=") == *argument) l1 = MakeCache(value);
    if (strstr(*argument, "l2=") == *argument) l2 = MakeCache(value);
  }
  qemu_plugin_register_vcpu_tb_trans_cb(plugin, Translate);
  qemu_plugin_register_vcpu_syscall_cb(plugin, Syscall);
  return output && l1.ways && l2.ways ? 0 : -1;
}
