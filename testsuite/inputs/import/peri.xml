<?xml version="1.0"?>
<peri:run xmlns:peri="urn:peri">
<peri:metricDef id="0"><peri:name>Time</peri:name></peri:metricDef>
<peri:eventDef id="0"><peri:procedure>main</peri:procedure><peri:type>function</peri:type><peri:module>app.c</peri:module><peri:startline>3</peri:startline></peri:eventDef>
<peri:eventDef id="1"><peri:procedure>work</peri:procedure><peri:startline/></peri:eventDef>
<peri:process id="0">
<peri:eventInstance id="0"><peri:metric id="0">4</peri:metric></peri:eventInstance>
<peri:eventInstance id="1"><peri:metric id="0">6</peri:metric></peri:eventInstance>
</peri:process>
</peri:run>
