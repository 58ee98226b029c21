/* From reset to main, on Cortex-M and RV32. The symbols come from sections.ld. */
#include <stddef.h>
#include <stdint.h>

extern uint32_t data_image[], data_start[], data_end[], bss_start[], bss_end[], stack_top[];

int main(void);
void reset(void);

/* Compilers call these two even in freestanding code. volatile keeps each from calling itself. */
__attribute__((weak)) void *memcpy(void *to, const void *from, size_t size)
{
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = ((const char *)from)[i];
    return to;
}

__attribute__((weak)) void *memset(void *to, int value, size_t size)
{
    for (size_t i = 0; i < size; i++) ((volatile char *)to)[i] = (char)value;
    return to;
}

/* Also the handler of every fault. RISC-V wants that aligned. */
__attribute__((used, aligned(64))) static void halt(void)
{
    for (;;) {}
}

__attribute__((used)) static void start(void)
{
    const uint32_t *from = data_image;
    for (volatile uint32_t *to = data_start; to < data_end; to++) *to = *from++;
    for (volatile uint32_t *to = bss_start; to < bss_end; to++) *to = 0;
    main();
    halt();
}

#ifdef __riscv

/* .insn spells the CSR instructions in a way that assemblers take with or without Zicsr. */
__attribute__((naked, section(".vectors"))) void reset(void)
{
    __asm__(".insn i SYSTEM, 7, x0, x8, 0x300\n" /* csrci mstatus, 8: interrupts off */
            "la t0, halt\n"
            ".insn i SYSTEM, 1, x0, t0, 0x305\n" /* csrw mtvec, t0 */
            "la sp, stack_top\n"
            "j start");
}

#else

void reset(void)
{
#ifdef __ARM_FP
    /* CPACR: full access to the FPU. */
    *(volatile uint32_t *)0xE000ED88 |= 0xFu << 20;
    __asm__ volatile("dsb\nisb" ::: "memory");
#endif
    start();
}

/* No interrupt is enabled, so the table ends after NMI and HardFault. */
__attribute__((used, section(".vectors"))) static const struct {
    uint32_t *stack;
    void (*handlers[3])(void);
} vectors = {stack_top, {reset, halt, halt}};

#endif
