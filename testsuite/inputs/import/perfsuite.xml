<?xml version="1.0"?>
<hwpcprofilereport>
<executioninfo><pid>7</pid><thread>0</thread></executioninfo>
<machineinfo><cpuinfo><clockspeed>2</clockspeed></cpuinfo></machineinfo>
<wallclock>20</wallclock>
<hwpcevent name="ITIMER_PROF"/>
<totalsamples>5</totalsamples>
<file name="app.c">
<function name="main"><line lineno="4">2</line></function>
<function name="work"><line lineno="12">1</line><line lineno="13">2</line></function>
</file>
</hwpcprofilereport>
