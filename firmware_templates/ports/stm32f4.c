/* STM32F401 and F411 on a Nucleo-64: USART2, which the ST-Link carries, on the 16 MHz internal
 * oscillator that runs after reset. The registers are those of ST's SVD files. */
#include "port.h"

#define REG(address) (*(volatile uint32_t *)(address))

/* RCC */
#define RCC_AHB1ENR REG(0x40023830)
#define RCC_APB1ENR REG(0x40023840)

/* GPIOA */
#define GPIOA_MODER REG(0x40020000)
#define GPIOA_PUPDR REG(0x4002000C)
#define GPIOA_AFRL REG(0x40020020)

/* USART2 */
#define USART_SR REG(0x40004400)
#define USART_DR REG(0x40004404)
#define USART_BRR REG(0x40004408)
#define USART_CR1 REG(0x4000440C)

/* TIM2, which has 32 bits */
#define TIM2_CR1 REG(0x40000000)
#define TIM2_CNT REG(0x40000024)
#define TIM2_ARR REG(0x4000002C)

enum { GPIOAEN = 1 << 0, TIM2EN = 1 << 0, USART2EN = 1 << 17 };
enum { ORE = 1 << 3, RXNE = 1 << 5, TXE = 1 << 7 };
enum { RE = 1 << 2, TE = 1 << 3, UE = 1 << 13 };

void port_init(void)
{
    RCC_AHB1ENR |= GPIOAEN;
    RCC_APB1ENR |= TIM2EN | USART2EN;
    (void)RCC_APB1ENR; /* a peripheral answers only some cycles after its clock starts */

    /* PA2 sends and PA3 receives, pulled up. The other bits keep the debug pins alive. */
    GPIOA_AFRL = (GPIOA_AFRL & ~0xFF00u) | 0x7700;
    GPIOA_PUPDR = (GPIOA_PUPDR & ~0xF0u) | 0x40;
    GPIOA_MODER = (GPIOA_MODER & ~0xF0u) | 0xA0;

    USART_BRR = (16000000 + PORT_BAUD / 2) / PORT_BAUD; /* in sixteenths: 139 for 115200 */
    USART_CR1 = UE | TE | RE;

    TIM2_ARR = 0xFFFFFFFF; /* the SVD gives 0 after reset, at which it would not count */
    TIM2_CR1 = 1;
}

uint8_t port_read(void)
{
    while (!(USART_SR & (RXNE | ORE))) {} /* reading SR and then DR clears an overrun */
    return (uint8_t)USART_DR;
}

void port_write(uint8_t byte)
{
    while (!(USART_SR & TXE)) {}
    USART_DR = byte;
}

uint32_t port_ticks(void)
{
    return TIM2_CNT;
}
