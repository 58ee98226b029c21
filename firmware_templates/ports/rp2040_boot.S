/* The RP2040's second boot stage. The ROM copies these 256 bytes to RAM, checks their CRC and runs
 * them. They map the flash with the plain 03h read, which every flash chip takes, and start the
 * program whose vector table follows. The SSI is set as in the Pico SDK's generic stage. */
    .syntax unified
    .thumb
    .section .boot, "ax"

    ldr r0, =0x18000000
    movs r1, #0
    str r1, [r0, #0x08]     /* SSIENR: off while it is set up */
    str r1, [r0, #0x04]     /* CTRLR1: one frame for each read */
    movs r1, #4
    str r1, [r0, #0x14]     /* BAUDR: a quarter of clk_sys */
    ldr r1, =(31 << 16 | 3 << 8)
    str r1, [r0, #0x00]     /* CTRLR0: frames of 32 bits, EEPROM read mode */
    ldr r1, =(0x03 << 24 | 2 << 8 | 6 << 2)
    movs r2, #0xF4
    str r1, [r0, r2]        /* SPI_CTRLR0: command 03h of 8 bits, address of 24 */
    movs r1, #1
    str r1, [r0, #0x08]

    ldr r0, =0x10000100
    ldr r1, =0xE000ED08
    str r0, [r1]            /* VTOR */
    ldm r0, {r0, r1}
    msr msp, r0
    bx r1

    .ltorg
    .org 252
    .word 0                 /* the CRC, which is filled in when the UF2 is written */
