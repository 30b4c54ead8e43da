<?xml version="1.0" encoding="iso-8859-1"?>
<ipm_job_profile>
<task ipm_version="2.0.0" mpi_rank="0" mpi_size="1">
<job nhosts="1" start="1700000000">7</job>
<host>node0</host>
<perf wtime="1.2e+01" utime="1.0e+01" stime="0" mtime="6.0e+00"></perf>
<regions n="2">
<region label="main" nexits="1" wtime="1.0e+01" utime="9.0e+00" stime="0" mtime="6.0e+00">
<func name="MPI_Send" count="3" bytes="2.4e+01"> 6.0e+00 </func>
<hpm><counter name="PAPI_FP_OPS"> 500 </counter></hpm>
</region>
<region label="ipm_noregion" nexits="0" wtime="-1.0e+01" utime="-9.0e+00" stime="0" mtime="-6.0e+00"/>
</regions>
</task>
</ipm_job_profile>
