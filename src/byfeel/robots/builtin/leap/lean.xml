<mujoco model="leap_rh (lean)">
  <compiler angle="radian"/>

  <option impratio="10"/>

  <asset>
    <mesh name="palm" vertex="0.002 -0.005 0.006 0.002 0.021 -0.028 0.002 0.021 0.006 -0.02 -0.095 0.012 -0.03553 -0.095 -0.03461 -0.03553 0.025 -0.03461 -0.1 -0.079 -0.0345 -0.1 -0.079 0.0115 -0.1 -0.027 -0.0345 -0.1 0.025 0.008 -0.1 0.025 0.012 0.002 -0.05 -0.028 -0.06 0.025 -0.0345 0.002 -0.05 0.006 -0.02 -0.095 -0.018 -0.02 0.025 0.012 -0.04 -0.095 0.012 -0.06 -0.091 -0.0345 -0.06 -0.091 0.0115 -0.02 0.025 -0.018 -0.04261 -0.095 -0.02754 -0.02139 -0.095 -0.02046"/>
    <mesh name="if_bs" vertex="0.01 0.015 0.0317 0.01 0.021 -0.0023 -0.041 0.062 0.005 -0.041 0.062 0.025 -0.013 0.062 0.005 -0.013 0.062 0.025 -0.0432 0.017 0.0246 0.007 -0.005 0.032 -0.007 -0.005 -0.003 0.007 -0.005 -0.003 -0.0432 0.017 0.0046 -0.0395 0.023 0.033 -0.007 -0.005 0.032 -0.0195 0.047 0.033 -0.0395 0.047 0.033 0.01 0.021 0.0317 -0.01 0.021 -0.0023 0.01 0.015 -0.0023 -0.007 0.015 -0.003"/>
    <mesh name="if_md" vertex="-0.007 0.0055 0.032 0.007 0.0055 0.032 -0.007 0.0055 -0.002 0.007 0.0055 -0.002 -0.0095 -0.046 0.002 -0.0095 -0.046 0.028 0.0245 -0.046 0.002 0.0245 -0.046 0.028 0.0245 -0.024 0.002 0.0245 -0.024 0.028 -0.01 -0.014 -0.002 -0.01 -0.014 0.032 0.01 -0.018 -0.002 0.01 -0.018 0.032"/>
    <mesh name="if_ds" vertex="-0.007 0.005 0.032 0.007 -0.017 0.032 0.007 0.005 0.032 -0.007 0.005 -0.003 0.007 0.005 -0.003 -0.01104 -0.04516 0.02279 0.00348 -0.04783 0.0221 0.0086 -0.04427 0.01888 0.00309 -0.04705 0.00583 -0.00934 -0.04924 0.00876 0.01 -0.02 0 -0.007 -0.017 -0.003 -0.007 -0.017 0.032 -0.00826 -0.04485 0.00379 0.0092 -0.04027 0.00808 0.01 -0.02 0.03 -0.00924 -0.04841 0.02189 -0.01115 -0.02172 0.00704 0.007 -0.017 -0.003 -0.00837 -0.04488 0.02532 0.00038 -0.05 0.01365 -0.01 -0.02 0.03 -0.01097 -0.04623 0.00657 0.00836 -0.0445 0.00992 -0.01 -0.014 0 0.00416 -0.04432 0.02487 0.00109 -0.04386 0.00317 -0.01094 -0.04822 0.01964 0.00326 -0.04902 0.00938 0.00527 -0.04078 0.00343 -0.01015 -0.04969 0.01599 0.00595 -0.04519 0.00606"/>
    <mesh name="mf_bs" vertex="0.01 0.015 0.0317 0.01 0.021 -0.0023 -0.041 0.062 0.005 -0.041 0.062 0.025 -0.013 0.062 0.005 -0.013 0.062 0.025 -0.0432 0.017 0.0246 0.007 -0.005 0.032 -0.007 -0.005 -0.003 0.007 -0.005 -0.003 -0.0432 0.017 0.0046 -0.0395 0.023 0.033 -0.007 -0.005 0.032 -0.0195 0.047 0.033 -0.0395 0.047 0.033 0.01 0.021 0.0317 -0.01 0.021 -0.0023 0.01 0.015 -0.0023 -0.007 0.015 -0.003"/>
    <mesh name="mf_md" vertex="-0.007 0.0055 0.032 0.007 0.0055 0.032 -0.007 0.0055 -0.002 0.007 0.0055 -0.002 -0.0095 -0.046 0.002 -0.0095 -0.046 0.028 0.0245 -0.046 0.002 0.0245 -0.046 0.028 0.0245 -0.024 0.002 0.0245 -0.024 0.028 -0.01 -0.014 -0.002 -0.01 -0.014 0.032 0.01 -0.018 -0.002 0.01 -0.018 0.032"/>
    <mesh name="mf_ds" vertex="-0.007 0.005 0.032 0.007 -0.017 0.032 0.007 0.005 0.032 -0.007 0.005 -0.003 0.007 0.005 -0.003 -0.01104 -0.04516 0.02279 0.00348 -0.04783 0.0221 0.0086 -0.04427 0.01888 0.00309 -0.04705 0.00583 -0.00934 -0.04924 0.00876 0.01 -0.02 0 -0.007 -0.017 -0.003 -0.007 -0.017 0.032 -0.00826 -0.04485 0.00379 0.0092 -0.04027 0.00808 0.01 -0.02 0.03 -0.00924 -0.04841 0.02189 -0.01115 -0.02172 0.00704 0.007 -0.017 -0.003 -0.00837 -0.04488 0.02532 0.00038 -0.05 0.01365 -0.01 -0.02 0.03 -0.01097 -0.04623 0.00657 0.00836 -0.0445 0.00992 -0.01 -0.014 0 0.00416 -0.04432 0.02487 0.00109 -0.04386 0.00317 -0.01094 -0.04822 0.01964 0.00326 -0.04902 0.00938 0.00527 -0.04078 0.00343 -0.01015 -0.04969 0.01599 0.00595 -0.04519 0.00606"/>
    <mesh name="rf_bs" vertex="0.01 0.015 0.0317 0.01 0.021 -0.0023 -0.041 0.062 0.005 -0.041 0.062 0.025 -0.013 0.062 0.005 -0.013 0.062 0.025 -0.0432 0.017 0.0246 0.007 -0.005 0.032 -0.007 -0.005 -0.003 0.007 -0.005 -0.003 -0.0432 0.017 0.0046 -0.0395 0.023 0.033 -0.007 -0.005 0.032 -0.0195 0.047 0.033 -0.0395 0.047 0.033 0.01 0.021 0.0317 -0.01 0.021 -0.0023 0.01 0.015 -0.0023 -0.007 0.015 -0.003"/>
    <mesh name="rf_md" vertex="-0.007 0.0055 0.032 0.007 0.0055 0.032 -0.007 0.0055 -0.002 0.007 0.0055 -0.002 -0.0095 -0.046 0.002 -0.0095 -0.046 0.028 0.0245 -0.046 0.002 0.0245 -0.046 0.028 0.0245 -0.024 0.002 0.0245 -0.024 0.028 -0.01 -0.014 -0.002 -0.01 -0.014 0.032 0.01 -0.018 -0.002 0.01 -0.018 0.032"/>
    <mesh name="rf_ds" vertex="-0.007 0.005 0.032 0.007 -0.017 0.032 0.007 0.005 0.032 -0.007 0.005 -0.003 0.007 0.005 -0.003 -0.01104 -0.04516 0.02279 0.00348 -0.04783 0.0221 0.0086 -0.04427 0.01888 0.00309 -0.04705 0.00583 -0.00934 -0.04924 0.00876 0.01 -0.02 0 -0.007 -0.017 -0.003 -0.007 -0.017 0.032 -0.00826 -0.04485 0.00379 0.0092 -0.04027 0.00808 0.01 -0.02 0.03 -0.00924 -0.04841 0.02189 -0.01115 -0.02172 0.00704 0.007 -0.017 -0.003 -0.00837 -0.04488 0.02532 0.00038 -0.05 0.01365 -0.01 -0.02 0.03 -0.01097 -0.04623 0.00657 0.00836 -0.0445 0.00992 -0.01 -0.014 0 0.00416 -0.04432 0.02487 0.00109 -0.04386 0.00317 -0.01094 -0.04822 0.01964 0.00326 -0.04902 0.00938 0.00527 -0.04078 0.00343 -0.01015 -0.04969 0.01599 0.00595 -0.04519 0.00606"/>
    <mesh name="th_bs" vertex="-0.009 -0.0165 0.0005 -0.009 0.0165 0.0005 0.009 -0.0165 0.0005 0.009 0.0165 0.0005 -0.007 -0.017 -0.023 0.007 -0.017 -0.023 -0.007 0.017 -0.023 0.007 0.017 -0.023"/>
    <mesh name="th_px" vertex="-0.01 -0.0095 -0.026 0.01 -0.0095 -0.026 0.01 -0.0095 -0.002 -0.007 0.052 0.003 0.007 0.032 0.003 0.007 0.052 0.003 -0.007 0.052 -0.031 0.007 0.052 -0.031 -0.0185 0.0055 -0.00266 -0.01 -0.0095 -0.002 -0.0185 0.0295 -0.02066 -0.0185 0.0295 -0.00266 -0.0185 0.0055 -0.02066 -0.01 0.029 -0.031 0.01 0.033 -0.031 0.01 0.033 0.001 -0.007 0.032 0.003"/>
    <mesh name="th_ds" vertex="-0.01 0.0095 -0.027 -0.01 0.0095 -0.003 0.01 0.0095 -0.027 0.01 0.0095 -0.003 0.019 -0.0295 -0.0025 0.019 -0.0055 -0.0205 -0.01122 -0.05769 -0.00693 0.00026 -0.06135 -0.00869 0.00859 -0.05617 -0.00937 -0.00912 -0.06062 -0.02142 0.0051 -0.05738 -0.02365 -0.01 -0.031 0.001 0.019 -0.0295 -0.0205 0.019 -0.0055 -0.0025 -0.01 -0.031 -0.029 0.01 -0.031 -0.029 0.00314 -0.05148 -0.00251 -0.00668 -0.05331 -0.0264 -0.0092 -0.06142 -0.00935 0.01 -0.031 0.001 0.00058 -0.06185 -0.01812 -0.00767 -0.05367 -0.00272 0.0056 -0.05993 -0.01794 0.0016 -0.05753 -0.00424 -0.01084 -0.05768 -0.02298 -0.01072 -0.06116 -0.015 0.00471 -0.05925 -0.00728 0.00843 -0.05649 -0.01887 -0.00883 -0.06004 -0.00643 0.00189 -0.05163 -0.02662 -0.00911 -0.05777 -0.02452 0.00677 -0.0554 -0.00553"/>
  </asset>

  <worldbody>
    <body name="palm">
      <inertial pos="-0.049542 -0.042914 -0.010227" quat="0.565586 0.427629 -0.574956 0.408254" mass="0.237" diaginertia="0.000407345 0.000304759 0.000180736"/>
      <geom name="palm/0" pos="3.33067e-16 2.15106e-16 7.45931e-17" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="palm"/>
      <body name="if_bs" pos="-0.007 0.023 -0.0187" quat="0.500003 0.5 0.5 -0.499997">
        <inertial pos="-0.022516 0.033882 0.016359" quat="0.388092 0.677951 -0.247713 0.573067" mass="0.044" diaginertia="1.74972e-05 1.61504e-05 7.21342e-06"/>
        <joint name="if_mcp" range="-0.314 2.23" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
        <geom name="if_bs/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="if_bs"/>
        <geom name="if_bs/1/self" size="0.01468 0.0119829" pos="-0.027655 0.039315 0.015385" quat="0.706959 -0.706197 0.0386593 0" type="capsule" contype="0" conaffinity="0"/>
        <geom name="if_bs/2/self" size="0.01441 0.00474848" pos="-0.00139 0.00745 0.01459" quat="0.0714507 -0.221055 -0.972641 0" type="capsule" contype="0" conaffinity="0"/>
        <body name="if_px" pos="-0.0122 0.0381 0.0145" quat="0.500003 -0.5 -0.499997 0.5">
          <inertial pos="0.0075 -0.0002 -0.011" quat="0 0.707107 0 0.707107" mass="0.032" diaginertia="4.8853e-06 4.3733e-06 3.0933e-06"/>
          <joint name="if_rot" range="-1.047 1.047" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="if_px/0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011" type="box" contype="0" conaffinity="0"/>
          <body name="if_md" pos="0.015 0.0143 -0.013" quat="0.500003 0.5 -0.5 0.499997">
            <inertial pos="0.0054215 -0.029148 0.015" quat="0.687228 0.687228 0.166487 0.166487" mass="0.037" diaginertia="8.28004e-06 8.1598e-06 5.39516e-06"/>
            <joint name="if_pip" range="-0.506 1.885" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
            <geom name="if_md/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="if_md"/>
            <geom name="if_md/1/self" size="0.0145 0.00640083" pos="0.00731 -0.03497 0.015045" quat="0.708486 -0.0110256 -0.705638 0" type="capsule" contype="0" conaffinity="0"/>
            <geom name="if_md/2/self" size="0.01293 0.00577128" pos="-3e-05 -0.00649 0.01499" quat="0.0105403 0.16439 -0.986339 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="if_ds" pos="0 -0.0361 0.0002">
              <inertial pos="-0.0008794 -0.027019 0.014594" quat="0.702905 0.710643 -0.0212937 -0.0214203" mass="0.016" diaginertia="3.71863e-06 3.02396e-06 1.6518e-06"/>
              <joint name="if_dip" range="-0.366 2.042" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
              <geom name="if_ds/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="if_ds"/>
              <geom name="if_ds/1/self" size="0.00945 0.0199471" pos="-0.00074 -0.021655 0.020295" quat="0.758667 -0.650062 0.042952 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="if_ds/2/self" size="0.00959 0.0199769" pos="-0.0008 -0.021485 0.009115" quat="0.654632 -0.754922 0.0393806 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
      </body>
      <body name="mf_bs" pos="-0.0071 -0.0224 -0.0187" quat="0.500003 0.5 0.5 -0.499997">
        <inertial pos="-0.022516 0.033882 0.016359" quat="0.388092 0.677951 -0.247713 0.573067" mass="0.044" diaginertia="1.74972e-05 1.61504e-05 7.21342e-06"/>
        <joint name="mf_mcp" range="-0.314 2.23" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
        <geom name="mf_bs/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="mf_bs"/>
        <geom name="mf_bs/1/self" size="0.01468 0.0119829" pos="-0.027655 0.039315 0.015385" quat="0.706959 -0.706197 0.0386593 0" type="capsule" contype="0" conaffinity="0"/>
        <geom name="mf_bs/2/self" size="0.01441 0.00474848" pos="-0.00139 0.00745 0.01459" quat="0.0714507 -0.221055 -0.972641 0" type="capsule" contype="0" conaffinity="0"/>
        <body name="mf_px" pos="-0.0122 0.0381 0.0145" quat="0.500003 -0.5 -0.499997 0.5">
          <inertial pos="0.0075 -0.0002 -0.011" quat="0 0.707107 0 0.707107" mass="0.032" diaginertia="4.8853e-06 4.3733e-06 3.0933e-06"/>
          <joint name="mf_rot" range="-1.047 1.047" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="mf_px/0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011" type="box" contype="0" conaffinity="0"/>
          <body name="mf_md" pos="0.015 0.0143 -0.013" quat="0.500003 0.5 -0.5 0.499997">
            <inertial pos="0.0054215 -0.029148 0.015" quat="0.687228 0.687228 0.166487 0.166487" mass="0.037" diaginertia="8.28004e-06 8.1598e-06 5.39516e-06"/>
            <joint name="mf_pip" range="-0.506 1.885" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
            <geom name="mf_md/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="mf_md"/>
            <geom name="mf_md/1/self" size="0.0145 0.00640083" pos="0.00731 -0.03497 0.015045" quat="0.708486 -0.0110256 -0.705638 0" type="capsule" contype="0" conaffinity="0"/>
            <geom name="mf_md/2/self" size="0.01293 0.00577128" pos="-3e-05 -0.00649 0.01499" quat="0.0105403 0.16439 -0.986339 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="mf_ds" pos="0 -0.0361 0.0002">
              <inertial pos="-0.0008794 -0.027019 0.014594" quat="0.702905 0.710643 -0.0212937 -0.0214203" mass="0.016" diaginertia="3.71863e-06 3.02396e-06 1.6518e-06"/>
              <joint name="mf_dip" range="-0.366 2.042" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
              <geom name="mf_ds/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="mf_ds"/>
              <geom name="mf_ds/1/self" size="0.00945 0.0199471" pos="-0.00074 -0.021655 0.020295" quat="0.758667 -0.650062 0.042952 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="mf_ds/2/self" size="0.00959 0.0199769" pos="-0.0008 -0.021485 0.009115" quat="0.654632 -0.754922 0.0393806 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
      </body>
      <body name="rf_bs" pos="-0.00709 -0.0678 -0.0187" quat="0.500003 0.5 0.5 -0.499997">
        <inertial pos="-0.022516 0.033882 0.016359" quat="0.388092 0.677951 -0.247713 0.573067" mass="0.044" diaginertia="1.74972e-05 1.61504e-05 7.21342e-06"/>
        <joint name="rf_mcp" range="-0.314 2.23" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
        <geom name="rf_bs/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="rf_bs"/>
        <geom name="rf_bs/1/self" size="0.01468 0.0119829" pos="-0.027655 0.039315 0.015385" quat="0.706959 -0.706197 0.0386593 0" type="capsule" contype="0" conaffinity="0"/>
        <geom name="rf_bs/2/self" size="0.01441 0.00474848" pos="-0.00139 0.00745 0.01459" quat="0.0714507 -0.221055 -0.972641 0" type="capsule" contype="0" conaffinity="0"/>
        <body name="rf_px" pos="-0.0122 0.0381 0.0145" quat="0.500003 -0.5 -0.499997 0.5">
          <inertial pos="0.0075 -0.0002 -0.011" quat="0 0.707107 0 0.707107" mass="0.032" diaginertia="4.8853e-06 4.3733e-06 3.0933e-06"/>
          <joint name="rf_rot" range="-1.047 1.047" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="rf_px/0" size="0.017 0.013 0.011" pos="0.0075 -0.0002 -0.011" type="box" contype="0" conaffinity="0"/>
          <body name="rf_md" pos="0.015 0.0143 -0.013" quat="0.500003 0.5 -0.5 0.499997">
            <inertial pos="0.0054215 -0.029148 0.015" quat="0.687228 0.687228 0.166487 0.166487" mass="0.037" diaginertia="8.28004e-06 8.1598e-06 5.39516e-06"/>
            <joint name="rf_pip" range="-0.506 1.885" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
            <geom name="rf_md/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="rf_md"/>
            <geom name="rf_md/1/self" size="0.0145 0.00640083" pos="0.00731 -0.03497 0.015045" quat="0.708486 -0.0110256 -0.705638 0" type="capsule" contype="0" conaffinity="0"/>
            <geom name="rf_md/2/self" size="0.01293 0.00577128" pos="-3e-05 -0.00649 0.01499" quat="0.0105403 0.16439 -0.986339 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="rf_ds" pos="0 -0.03609 0.0002">
              <inertial pos="-0.0008794 -0.027019 0.014594" quat="0.702905 0.710643 -0.0212937 -0.0214203" mass="0.016" diaginertia="3.71863e-06 3.02396e-06 1.6518e-06"/>
              <joint name="rf_dip" range="-0.366 2.042" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
              <geom name="rf_ds/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="rf_ds"/>
              <geom name="rf_ds/1/self" size="0.00945 0.0199471" pos="-0.00074 -0.021655 0.020295" quat="0.758667 -0.650062 0.042952 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="rf_ds/2/self" size="0.00959 0.0199769" pos="-0.0008 -0.021485 0.009115" quat="0.654632 -0.754922 0.0393806 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
      </body>
      <body name="th_mp" pos="-0.0693 -0.0012 -0.0216" quat="0.707109 0 0.707105 0">
        <inertial pos="0.0075 -0.0002 -0.011" quat="0 0.707107 0 0.707107" mass="0.032" diaginertia="4.8853e-06 4.3733e-06 3.0933e-06"/>
        <joint name="th_cmc" range="-0.349 2.094" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
        <geom name="th_mp/0" size="0.017 0.013 0.011" pos="-0.0075 -0.0002 -0.011" type="box" contype="0" conaffinity="0"/>
        <body name="th_bs" pos="0 0.0143 -0.013" quat="0.500003 0.5 -0.5 0.499997">
          <inertial pos="0 0 -0.0070806" quat="0.707107 0.707107 0 0" mass="0.003" diaginertia="6.1932e-07 5.351e-07 2.1516e-07"/>
          <joint name="th_axl" range="-0.349 2.094" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="th_bs/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="th_bs"/>
          <geom name="th_bs/1/self" size="0.01274 0.00539218" pos="0 -8e-05 -0.011595" quat="0.716551 0.697505 -0.00647036 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="th_px" pos="0 0.0145 -0.017" quat="0.707109 -0.707105 0 0">
            <inertial pos="-0.0020593 0.015912 -0.013733" quat="0.698518 0.697382 -0.104933 0.121324" mass="0.038" diaginertia="9.87104e-06 9.32653e-06 4.36203e-06"/>
            <joint name="th_mcp" range="-0.47 2.443" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
            <geom name="th_px/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="th_px"/>
            <geom name="th_px/1/self" size="0.01422 0.022348" pos="-0.00143 0.023795 -0.013935" quat="0.706236 0.707885 -0.0114047 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="th_ds" pos="0 0.0466 0.0002" quat="1.32679e-06 0 0 1">
              <inertial pos="0.00096191 -0.024203 -0.014419" quat="0.35287 0.311272 -0.632839 0.614904" mass="0.049" diaginertia="2.08591e-05 2.0402e-05 4.71335e-06"/>
              <joint name="th_ipl" range="-1.34 1.88" damping="0.03" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
              <geom name="th_ds/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="th_ds"/>
              <geom name="th_ds/1/self" size="0.01236 0.0260402" pos="0.000865 -0.02465 -0.014045" quat="0.702407 -0.710739 0.0384072 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <pair geom1="palm/0" geom2="if_ds/1/self" condim="1"/>
    <pair geom1="palm/0" geom2="if_ds/2/self" condim="1"/>
    <pair geom1="palm/0" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="palm/0" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="palm/0" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="palm/0" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="palm/0" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="if_md/1/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="if_md/2/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="if_md/1/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="if_md/2/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="if_ds/1/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="if_ds/2/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="if_ds/1/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="if_ds/2/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_bs/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_bs/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_px/0" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_px/0" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_px/0" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_px/0" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_px/0" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_px/0" geom2="th_px/1/self" condim="1"/>
    <pair geom1="if_px/0" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_bs/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_bs/2/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_bs/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_bs/2/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="th_mp/0" condim="1"/>
    <pair geom1="if_md/2/self" geom2="th_mp/0" condim="1"/>
    <pair geom1="if_md/1/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="if_md/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_md/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_bs/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_bs/2/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_bs/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_bs/2/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_px/0" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="th_mp/0" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="th_mp/0" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="if_ds/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="if_ds/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="mf_md/1/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="mf_md/2/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="mf_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="mf_ds/2/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_bs/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_bs/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_px/0" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_px/0" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_px/0" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_px/0" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_px/0" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_px/0" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_bs/1/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_bs/2/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_bs/1/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_bs/2/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="mf_md/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_md/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_bs/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_bs/2/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_bs/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_bs/2/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_px/0" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="th_bs/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="th_px/1/self" condim="1"/>
    <pair geom1="mf_ds/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="mf_ds/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="rf_bs/1/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="rf_bs/1/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="rf_bs/2/self" geom2="rf_md/1/self" condim="1"/>
    <pair geom1="rf_bs/2/self" geom2="rf_md/2/self" condim="1"/>
    <pair geom1="rf_bs/1/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="rf_bs/1/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="rf_bs/2/self" geom2="rf_ds/1/self" condim="1"/>
    <pair geom1="rf_bs/2/self" geom2="rf_ds/2/self" condim="1"/>
    <pair geom1="rf_md/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="rf_md/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="rf_ds/1/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="rf_ds/2/self" geom2="th_ds/1/self" condim="1"/>
    <pair geom1="th_mp/0" geom2="th_px/1/self" condim="1"/>
    <pair geom1="th_mp/0" geom2="th_ds/1/self" condim="1"/>
  </contact>

  <actuator>
    <general name="if_mcp_act" joint="if_mcp" ctrlrange="-0.314 2.23" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="if_rot_act" joint="if_rot" ctrlrange="-1.047 1.047" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="if_pip_act" joint="if_pip" ctrlrange="-0.506 1.885" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="if_dip_act" joint="if_dip" ctrlrange="-0.366 2.042" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="mf_mcp_act" joint="mf_mcp" ctrlrange="-0.314 2.23" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="mf_rot_act" joint="mf_rot" ctrlrange="-1.047 1.047" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="mf_pip_act" joint="mf_pip" ctrlrange="-0.506 1.885" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="mf_dip_act" joint="mf_dip" ctrlrange="-0.366 2.042" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="rf_mcp_act" joint="rf_mcp" ctrlrange="-0.314 2.23" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="rf_rot_act" joint="rf_rot" ctrlrange="-1.047 1.047" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="rf_pip_act" joint="rf_pip" ctrlrange="-0.506 1.885" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="rf_dip_act" joint="rf_dip" ctrlrange="-0.366 2.042" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="th_cmc_act" joint="th_cmc" ctrlrange="-0.349 2.094" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="th_axl_act" joint="th_axl" ctrlrange="-0.349 2.094" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="th_mcp_act" joint="th_mcp" ctrlrange="-0.47 2.443" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
    <general name="th_ipl_act" joint="th_ipl" ctrlrange="-1.34 1.88" biastype="affine" gainprm="3" biasprm="0 -3 -0.01"/>
  </actuator>
</mujoco>
