<profile_xml>
<thread id="a" node="0" context="0" thread="0">
<metadata><attribute><name>Starting Timestamp</name><value>1700000000000000</value></attribute></metadata>
</thread>
<definitions thread="a">
<metric id="0"><name>TIME</name><units>unknown</units></metric>
<event id="0"><name>main</name><group>TAU_DEFAULT</group></event>
<event id="1"><name>work</name><group>TAU_USER</group></event>
<userevent id="0"><name>Heap</name></userevent>
</definitions>
<profile thread="a"><name>setup</name><timestamp>1700000000000003</timestamp>
<interval_data metrics="0 ">
0 1 1 1 3
1 1 0 2 2
</interval_data>
<atomic_data>
0 1 4 4 4 16
</atomic_data>
</profile>
</profile_xml>
<profile_xml>
<profile thread="a"><name>solve</name><timestamp>1700000000000010</timestamp>
<interval_data metrics="0 ">
0 1 3 4 10
1 3 0 6 6
</interval_data>
<atomic_data>
0 2 12 4 8 160
</atomic_data>
</profile>
</profile_xml>
