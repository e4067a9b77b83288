#include "app/command.h"

int main(void)
{
    return TS_USAGE;
}
