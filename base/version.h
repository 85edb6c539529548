/* The Makefile reads the version from here. */
#pragma once

#define REFLAME_VERSION "0.1.0"
