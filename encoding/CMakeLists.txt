file(GLOB layers CONFIGURE_DEPENDS layers/*.c)
nas_folder(encoding USES nas_base SOURCES architecture.c entry.c feasibility.c footprint.c layer.c lowering.c sampler.c space.c ${layers})
