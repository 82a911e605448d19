<mujoco model="ORCA hand right scene (lean)">
  <compiler angle="radian"/>

  <asset>
    <mesh name="right_tower" vertex="0.07918 -0.04176 -0.04427 0.07931 0.04144 -0.04412 0.07294 0.04654 0.07091 0.07657 -0.00165 0.1133 0.01049 0.02277 0.09723 0.07009 -0.04297 0.08034 0.08103 -0.04311 0.06648 0.00961 0.04752 0.0732 -0.00079 -0.03228 0.07196 0.00253 0.02495 -0.03683 0.00462 -0.02837 -0.03432 0.00583 -0.01809 0.09861 0.01013 -0.04798 0.06577 -0.00054 0.03949 0.06488 0.00175 -0.04658 0.06497 0.01163 -0.04026 0.08385 0.07113 -0.04798 0.06577 0.00353 -0.025 -0.03783 -0.00026 0.03957 0.07101 0.0818 -0.03413 -0.04113 0.08183 0.0333 -0.04113 0.07379 -0.04568 0.07508 0.00629 -0.04575 0.07412 0.07214 0.01964 0.09705 0.06963 -0.03668 0.0875 0.07873 0.025 0.05017 0.00253 -0.02495 -0.03683 0.00353 0.02495 -0.03783 0.01163 -0.03761 0.08662 0.01012 -0.04463 0.07764 0.01013 -0.04702 0.07187 0.07113 -0.04744 0.07016"/>
    <mesh name="right_palm" vertex="0.032 -0.00996 -0.04857 0.032 0.00207 -0.05117 -0.05109 0.01288 0.00161 -0.028 -0.00986 -0.04537 -0.028 0.00284 -0.04793 -0.02858 0.02129 -0.03189 0.03859 -0.00062 -0.04153 0.04913 0.01569 0.00507 0.05271 -0.00238 0.00584 0.00786 0.00913 0.0338 0.00766 -0.00928 0.0337 -0.03171 0.01184 0.02564 -0.03351 -0.00649 0.02546 -0.04368 -0.00682 0.00159 0.0381 -0.01371 -0.01411 0.032 0.01123 -0.04183 -0.02318 -0.01365 -0.0155 -0.04752 0.01755 0.00416 0.026 -0.01455 -0.0385 -0.01757 0.01061 0.03188 -0.01917 -0.00792 0.03135 0.02956 0.01128 0.02248 -0.03454 0.00087 -0.04007 0.03058 -0.00717 0.02257 0.00116 -0.01246 0.02621 0.032 -0.0142 -0.04046 -0.03434 0.01799 0.01191 -0.0125 0.02237 -0.02398 0.026 -0.0051 -0.0513 0.032 0.00862 -0.04702 -0.0486 0.0161 -0.00187 -0.04631 -0.00315 0.00228"/>
  </asset>

  <worldbody>
    <body name="right_tower" pos="-0.03863 -0.0171116 -0.142412" quat="0.997189 -0.0749297 0 0">
      <inertial pos="0.04034 -0.00091 0.01912" quat="0.999778 -0.00138108 0.00365715 0.0207282" mass="0.9" diaginertia="0.00150422 0.00125262 0.0007962"/>
      <geom name="right_tower/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="right_tower"/>
      <body name="right_palm" pos="0.03863 -0.00436241 0.14337" quat="0.997189 0.0749297 0 0">
        <inertial pos="0.00193 -0.00052 -0.00664" quat="0.489071 0.518091 0.532564 0.456909" mass="0.0257" diaginertia="1.612e-05 1.151e-05 6.72e-06"/>
        <geom name="right_palm/0" quat="1 0 0 0" type="mesh" contype="0" conaffinity="0" mesh="right_palm"/>
        <body name="right_thumb_mp" pos="-0.02821 0.01777 -0.01321" quat="0.780036 0.198063 -0.179502 -0.565769">
          <inertial pos="0.00247 0 0.004" quat="0.999967 0 0.00812491 0" mass="0.00586" diaginertia="8.4e-07 6.6e-07 2.7e-07"/>
          <joint name="right_thumb_mcp" range="-0.87266 0.87266" margin="0.01" armature="0.001" damping="0.1" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="right_thumb_mp/0" size="0.00733 0.0121115" pos="0.00221 -0.00506 0.0036" quat="0.00775665 0.425784 0.904791 0" type="capsule" contype="0" conaffinity="0"/>
          <geom name="right_thumb_mp/1" size="0.0073 0.012075" pos="0.00226 0.005065 0.003515" quat="0.000462954 0.447214 -0.894427 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="right_thumb_pp" pos="-0.03 0 0" quat="0.819152 -0.573576 0 0">
            <inertial pos="0.01848 1e-05 2e-05" quat="0.651717 0.274343 0.651719 0.274343" mass="0.00655" diaginertia="7.5e-07 7.1e-07 3e-07"/>
            <joint name="right_thumb_abd" range="-1.08211 0" margin="0.01" ref="-0.73304" armature="0.001" damping="0.1" pos="0.03 0 0" axis="0 0.342021 0.939692" limited="true" actuatorfrclimited="false"/>
            <geom name="right_thumb_pp/0" size="0.01065 0.00958044" pos="0.01524 9.5e-05 9e-05" quat="0.710053 -0.00330755 -0.704141 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="right_thumb_ip" quat="9.38184e-07 0.707105 9.38187e-07 -0.707108">
              <inertial pos="0.00135 2e-05 0.01383" quat="0.999867 0.000182202 0.0163143 0.000166959" mass="0.01402" diaginertia="1.7e-06 1.64e-06 5.9e-07"/>
              <joint name="right_thumb_pip" range="-0.7944 1.23" margin="0.01" ref="-0.58496" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
              <geom name="right_thumb_ip/0" size="0.01029 0.0137365" pos="0.001095 -5.5e-05 0.015895" quat="0.999972 0.00236602 -0.00709806 0" type="capsule" contype="0" conaffinity="0"/>
              <body name="right_thumb_dp" pos="0.0005 0 0.033">
                <inertial pos="0.00233 1e-05 0.01133" quat="0.999157 0.000372016 0.0410435 4.95539e-05" mass="0.0132" diaginertia="1.4e-06 1.37e-06 4.4e-07"/>
                <joint name="right_thumb_dip" range="-0.85384 1.45" margin="0.01" ref="-0.50477" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
                <geom name="right_thumb_dp/0" size="0.00894 0.0107404" pos="0.00219 -4.5e-05 0.010905" quat="0.0158455 -0.0440692 -0.998903 0" type="capsule" contype="0" conaffinity="0"/>
              </body>
            </body>
          </body>
        </body>
        <body name="right_index_mp" pos="-0.03251 0.00235 0.0433" quat="0.574831 0.616522 0.357027 -0.402494">
          <inertial pos="0.01155 0 -4e-05" quat="9.38184e-07 0.707105 -9.38187e-07 0.707108" mass="0.00498" diaginertia="3.4e-07 3.1e-07 2e-07"/>
          <joint name="right_index_abd" range="-1.04577 0.24577" margin="0.01" ref="-0.4" armature="0.001" damping="0.1" pos="0.02 0 0" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="right_index_mp/0" size="0.00989 0.00494547" pos="0.009385 -2.5e-05 3e-05" quat="0.709961 0.00783233 0.704198 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="right_index_pp" quat="0.707105 0 -0.707108 0">
            <inertial pos="0.00135 2e-05 0.01637" quat="0.999947 0.000168039 0.0102749 0.000188243" mass="0.0165" diaginertia="2.39e-06 2.31e-06 7.1e-07"/>
            <joint name="right_index_mcp" range="-0.34907 1.65806" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
            <geom name="right_index_pp/0" size="0.01026 0.0162664" pos="0.001 7.5e-05 0.018425" quat="0.00656582 -0.538378 0.842678 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="right_index_ip" pos="0.0005 0 0.038">
              <inertial pos="0.00071 1e-05 0.01929" quat="0.9957 -5.35052e-06 -0.0926123 0.00217109" mass="0.01521" diaginertia="2.08e-06 2.06e-06 5.4e-07"/>
              <joint name="right_index_pip" range="-0.34907 1.88496" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
              <geom name="right_index_ip/0" size="0.00855 0.0107138" pos="0.001035 -0.00079 0.010725" quat="0.0566591 -0.823678 -0.56422 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="right_index_ip/1" size="0.00779 0.0105416" pos="-0.00071 0.001345 0.023965" quat="0.22702 -0.349956 0.908841 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
        <body name="right_middle_mp" pos="0 0 0.05" quat="0.499998 0.5 0.5 -0.500002">
          <inertial pos="0.01155 0 -4e-05" quat="9.38184e-07 0.707105 -9.38187e-07 0.707108" mass="0.00498" diaginertia="3.4e-07 3.1e-07 2e-07"/>
          <joint name="right_middle_abd" range="-0.64577 0.64577" margin="0.01" armature="0.001" damping="0.1" pos="0.02 0 0" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="right_middle_mp/0" size="0.00989 0.00494547" pos="0.009385 -2.5e-05 3e-05" quat="0.709961 0.00783233 0.704198 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="right_middle_pp" quat="0.707105 0 -0.707108 0">
            <inertial pos="0.00144 2e-05 0.02021" quat="0.999976 -1.70786e-05 0.00692994 0.000300097" mass="0.02006" diaginertia="3.78e-06 3.69e-06 8.9e-07"/>
            <joint name="right_middle_mcp" range="-0.34907 1.58825" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
            <geom name="right_middle_pp/0" size="0.01033 0.0200152" pos="0.001065 0.000145 0.022365" quat="0.00237648 -0.998615 0.0525587 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="right_middle_ip" pos="0.0005 0 0.046">
              <inertial pos="0.00071 1e-05 0.01929" quat="0.9957 -5.35052e-06 -0.0926123 0.00217109" mass="0.01521" diaginertia="2.08e-06 2.06e-06 5.4e-07"/>
              <joint name="right_middle_pip" range="-0.34907 1.8675" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
              <geom name="right_middle_ip/0" size="0.00855 0.0107138" pos="0.001035 -0.00079 0.010725" quat="0.0566591 -0.823678 -0.56422 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="right_middle_ip/1" size="0.00779 0.0105416" pos="-0.00071 0.001345 0.023965" quat="0.22702 -0.349956 0.908841 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
        <body name="right_ring_mp" pos="0.02669 0.00199 0.04014" quat="0.447196 0.413269 0.569818 -0.551844">
          <inertial pos="0.01155 0 -4e-05" quat="9.38184e-07 0.707105 -9.38187e-07 0.707108" mass="0.00498" diaginertia="3.4e-07 3.1e-07 2e-07"/>
          <joint name="right_ring_abd" range="-0.47577 0.80577" margin="0.01" ref="0.17" armature="0.001" damping="0.1" pos="0.02 0 0" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="right_ring_mp/0" size="0.00989 0.00494547" pos="0.009385 -2.5e-05 3e-05" quat="0.709961 0.00783233 0.704198 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="right_ring_pp" quat="0.707105 0 -0.707108 0">
            <inertial pos="0.00144 2e-05 0.02021" quat="0.999976 -1.70786e-05 0.00692994 0.000300097" mass="0.02006" diaginertia="3.78e-06 3.69e-06 8.9e-07"/>
            <joint name="right_ring_mcp" range="-0.34907 1.58825" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
            <geom name="right_ring_pp/0" size="0.01033 0.0200152" pos="0.001065 0.000145 0.022365" quat="0.00237648 -0.998615 0.0525587 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="right_ring_ip" pos="0.0005 0 0.046">
              <inertial pos="0.00071 1e-05 0.01929" quat="0.9957 -5.35052e-06 -0.0926123 0.00217109" mass="0.01521" diaginertia="2.08e-06 2.06e-06 5.4e-07"/>
              <joint name="right_ring_pip" range="-0.34907 1.8675" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
              <geom name="right_ring_ip/0" size="0.00855 0.0107138" pos="0.001035 -0.00079 0.010725" quat="0.0566591 -0.823678 -0.56422 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="right_ring_ip/1" size="0.00779 0.0105416" pos="-0.00071 0.001345 0.023965" quat="0.22702 -0.349956 0.908841 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
        <body name="right_pinky_mp" pos="0.05518 0.00831 0.02242" quat="0.367395 0.223906 0.652561 -0.623739">
          <inertial pos="0.01155 0 -4e-05" quat="9.38184e-07 0.707105 -9.38187e-07 0.707108" mass="0.00498" diaginertia="3.4e-07 3.1e-07 2e-07"/>
          <joint name="right_pinky_abd" range="-0.12244 1.1691" margin="0.01" ref="0.52333" armature="0.001" damping="0.1" pos="0.02 0 0" axis="0 0 -1" limited="true" actuatorfrclimited="false"/>
          <geom name="right_pinky_mp/0" size="0.00989 0.00494547" pos="0.009385 -2.5e-05 3e-05" quat="0.709961 0.00783233 0.704198 0" type="capsule" contype="0" conaffinity="0"/>
          <body name="right_pinky_pp" quat="0.707105 0 -0.707108 0">
            <inertial pos="0.00135 2e-05 0.01383" quat="0.999867 0.000182202 0.0163143 0.000166959" mass="0.01402" diaginertia="1.7e-06 1.64e-06 5.9e-07"/>
            <joint name="right_pinky_mcp" range="-0.34907 1.71042" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
            <geom name="right_pinky_pp/0" size="0.01029 0.0137365" pos="0.001095 -5.5e-05 0.015895" quat="0.999972 0.00236602 -0.00709806 0" type="capsule" contype="0" conaffinity="0"/>
            <body name="right_pinky_ip" pos="0.0005 0 0.033">
              <inertial pos="0.00071 1e-05 0.01929" quat="0.9957 -5.35052e-06 -0.0926123 0.00217109" mass="0.01521" diaginertia="2.08e-06 2.06e-06 5.4e-07"/>
              <joint name="right_pinky_pip" range="-0.34907 1.88496" margin="0.01" armature="0.001" damping="0.1" axis="0 -1 0" limited="true" actuatorfrclimited="false"/>
              <geom name="right_pinky_ip/0" size="0.00855 0.0107138" pos="0.001035 -0.00079 0.010725" quat="0.0566591 -0.823678 -0.56422 0" type="capsule" contype="0" conaffinity="0"/>
              <geom name="right_pinky_ip/1" size="0.00779 0.0105416" pos="-0.00071 0.001345 0.023965" quat="0.22702 -0.349956 0.908841 0" type="capsule" contype="0" conaffinity="0"/>
            </body>
          </body>
        </body>
      </body>
    </body>
  </worldbody>

  <contact>
    <pair geom1="right_palm/0" geom2="right_thumb_ip/0" condim="1"/>
    <pair geom1="right_palm/0" geom2="right_thumb_dp/0" condim="1"/>
    <pair geom1="right_palm/0" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_thumb_ip/0" geom2="right_index_ip/0" condim="1"/>
    <pair geom1="right_thumb_ip/0" geom2="right_index_ip/1" condim="1"/>
    <pair geom1="right_thumb_ip/0" geom2="right_middle_ip/0" condim="1"/>
    <pair geom1="right_thumb_ip/0" geom2="right_middle_ip/1" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_index_ip/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_index_ip/1" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_middle_mp/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_middle_pp/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_middle_ip/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_middle_ip/1" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_ring_ip/0" condim="1"/>
    <pair geom1="right_thumb_dp/0" geom2="right_ring_ip/1" condim="1"/>
    <pair geom1="right_index_mp/0" geom2="right_middle_mp/0" condim="1"/>
    <pair geom1="right_index_mp/0" geom2="right_middle_pp/0" condim="1"/>
    <pair geom1="right_index_pp/0" geom2="right_middle_mp/0" condim="1"/>
    <pair geom1="right_index_pp/0" geom2="right_middle_pp/0" condim="1"/>
    <pair geom1="right_index_pp/0" geom2="right_middle_ip/0" condim="1"/>
    <pair geom1="right_index_pp/0" geom2="right_middle_ip/1" condim="1"/>
    <pair geom1="right_index_ip/0" geom2="right_middle_pp/0" condim="1"/>
    <pair geom1="right_index_ip/1" geom2="right_middle_pp/0" condim="1"/>
    <pair geom1="right_index_ip/0" geom2="right_middle_ip/0" condim="1"/>
    <pair geom1="right_index_ip/0" geom2="right_middle_ip/1" condim="1"/>
    <pair geom1="right_index_ip/1" geom2="right_middle_ip/0" condim="1"/>
    <pair geom1="right_index_ip/1" geom2="right_middle_ip/1" condim="1"/>
    <pair geom1="right_middle_mp/0" geom2="right_ring_mp/0" condim="1"/>
    <pair geom1="right_middle_mp/0" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_middle_pp/0" geom2="right_ring_mp/0" condim="1"/>
    <pair geom1="right_middle_pp/0" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_middle_pp/0" geom2="right_ring_ip/0" condim="1"/>
    <pair geom1="right_middle_pp/0" geom2="right_ring_ip/1" condim="1"/>
    <pair geom1="right_middle_ip/0" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_middle_ip/1" geom2="right_ring_pp/0" condim="1"/>
    <pair geom1="right_middle_ip/0" geom2="right_ring_ip/0" condim="1"/>
    <pair geom1="right_middle_ip/0" geom2="right_ring_ip/1" condim="1"/>
    <pair geom1="right_middle_ip/1" geom2="right_ring_ip/0" condim="1"/>
    <pair geom1="right_middle_ip/1" geom2="right_ring_ip/1" condim="1"/>
    <pair geom1="right_ring_mp/0" geom2="right_pinky_mp/0" condim="1"/>
    <pair geom1="right_ring_mp/0" geom2="right_pinky_pp/0" condim="1"/>
    <pair geom1="right_ring_pp/0" geom2="right_pinky_mp/0" condim="1"/>
    <pair geom1="right_ring_pp/0" geom2="right_pinky_pp/0" condim="1"/>
    <pair geom1="right_ring_pp/0" geom2="right_pinky_ip/0" condim="1"/>
    <pair geom1="right_ring_pp/0" geom2="right_pinky_ip/1" condim="1"/>
    <pair geom1="right_ring_ip/0" geom2="right_pinky_pp/0" condim="1"/>
    <pair geom1="right_ring_ip/1" geom2="right_pinky_pp/0" condim="1"/>
    <pair geom1="right_ring_ip/0" geom2="right_pinky_ip/0" condim="1"/>
    <pair geom1="right_ring_ip/0" geom2="right_pinky_ip/1" condim="1"/>
    <pair geom1="right_ring_ip/1" geom2="right_pinky_ip/0" condim="1"/>
    <pair geom1="right_ring_ip/1" geom2="right_pinky_ip/1" condim="1"/>
  </contact>

  <actuator>
    <general name="right_thumb_mcp_actuator" joint="right_thumb_mcp" ctrlrange="-0.87266 0.87266" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_thumb_abd_actuator" joint="right_thumb_abd" ctrlrange="-1.08211 0" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_thumb_pip_actuator" joint="right_thumb_pip" ctrlrange="-0.7944 1.23" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_thumb_dip_actuator" joint="right_thumb_dip" ctrlrange="-0.85384 1.45" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_index_abd_actuator" joint="right_index_abd" ctrlrange="-1.04577 0.24577" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_index_mcp_actuator" joint="right_index_mcp" ctrlrange="-0.34907 1.65806" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_index_pip_actuator" joint="right_index_pip" ctrlrange="-0.34907 1.88496" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_middle_abd_actuator" joint="right_middle_abd" ctrlrange="-0.64577 0.64577" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_middle_mcp_actuator" joint="right_middle_mcp" ctrlrange="-0.34907 1.58825" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_middle_pip_actuator" joint="right_middle_pip" ctrlrange="-0.34907 1.8675" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_ring_abd_actuator" joint="right_ring_abd" ctrlrange="-0.47577 0.80577" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_ring_mcp_actuator" joint="right_ring_mcp" ctrlrange="-0.34907 1.58825" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_ring_pip_actuator" joint="right_ring_pip" ctrlrange="-0.34907 1.8675" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_pinky_abd_actuator" joint="right_pinky_abd" ctrlrange="-0.12244 1.1691" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_pinky_mcp_actuator" joint="right_pinky_mcp" ctrlrange="-0.34907 1.71042" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
    <general name="right_pinky_pip_actuator" joint="right_pinky_pip" ctrlrange="-0.34907 1.88496" forcerange="-1 1" biastype="affine" gainprm="2" biasprm="0 -2"/>
  </actuator>
</mujoco>
